from mathmo.cli import main

main()

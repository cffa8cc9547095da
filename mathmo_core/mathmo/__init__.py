"""An automated mathematical modeller."""

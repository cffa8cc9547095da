"""The tutorial's code runs as printed, and the docs' links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import toys

import mathmo

ROOT = Path(__file__).parents[1]


def test_the_tutorial_runs():
    text = (ROOT / "docs/plugins.md").read_text()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(code)
    assert toys.search("depots.py", iterations=2).recommended.test_scores
    for line in re.findall(r"(?m)^mathmo (\w+ portfolio.*)", text):
        toys.command(*shlex.split(line))
    assert len(mathmo.open_run("runs/portfolio-1").front) >= 3
    assert b"7 passed" in subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True).stdout


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

"""Installs both distributions as users would, outside the checkout, and runs the main job: install.py [PYTHON...]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PLUGIN = "plugins/mathmo-plugin-vrp"


def check(python, requirements, folder):
    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(python, "-m", "venv", "venv")
    tools = Path(folder, "venv/bin")
    run(tools / "pip", "install", "-q", "--no-compile", *requirements)
    for problem in ("tsp", "vrp"):
        run(tools / "mathmo", "run", problem, "--iterations", "4", "--out", problem)
        trials = json.loads(run(tools / "mathmo", "show", problem, "--json"))["trials"]
        assert {trial["status"] for trial in trials} == {"ok"}, trials
    print("Works:", python, *requirements, flush=True)


with tempfile.TemporaryDirectory() as dist:
    for project in (ROOT, ROOT / PLUGIN):  # each wheel is built from its sdist
        subprocess.run([sys.executable, "-m", "build", "-o", dist, project], check=True, stdout=subprocess.DEVNULL)
    wheels = ["--find-links", dist, "mathmo-plugin-vrp"]
    git = [f"git+{ROOT.as_uri()}", f"git+{ROOT.as_uri()}#subdirectory={PLUGIN}"]
    for python in sys.argv[1:] or [sys.executable]:
        for requirements in (wheels, git):
            with tempfile.TemporaryDirectory() as folder:
                check(python, requirements, folder)

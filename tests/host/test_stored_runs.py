"""Runs that earlier releases stored must open whole. Add an archive for each format, and change no old one."""

import shutil
from pathlib import Path

import pytest

import mathmo

ARCHIVES = sorted(Path(__file__).with_name("stored_runs").glob("*.tar.xz"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
@pytest.mark.parametrize("kind", ["tsp", "jss", "vrp", "forecast", "risk", "regression"])
def test_a_stored_run_opens_whole(archive, kind):
    shutil.unpack_archive(archive, filter="data")
    run = mathmo.open_run(kind)
    assert (run.problem.kind, run.warnings) == (kind, [])
    assert len(run.trials) == len(list(Path(kind, "trials").iterdir()))
    assert run.recommended.id == Path(kind, "recommended.txt").read_text()
    assert run.outputs(run.recommended.id)
    assert run.store.pictures(run.recommended)
    assert run.recommended.id in run.to_html()
    assert compile(run.export(), "model.py", "exec").co_names

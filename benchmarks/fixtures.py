"""The tests' toy problems and servers."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests/support"))

import toys  # noqa: E402
from clusters import Dask  # noqa: E402
from scripted import Scripted  # noqa: E402

__all__ = ["ROOT", "Dask", "Scripted", "toys"]

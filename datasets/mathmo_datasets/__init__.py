"""Small public tables that ship with mathmo. CREDITS.md says whose they are. Confined programs cannot read them."""

import json
from importlib.resources import files
from typing import Any


def job_shops() -> dict[str, dict[str, Any]]:
    """By name: `machines` and `durations`, both jobs x operations, and the `optimum` or None."""
    return json.loads(files(__name__).joinpath("job_shops.json").read_bytes())

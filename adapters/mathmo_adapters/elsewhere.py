"""Problems of this project that are installed separately."""

import mathmo


@mathmo.hookimpl
def mathmo_missing(name: str) -> str | None:
    advice = "It comes with mathmo-plugin-vrp. In a clone of mathmo, run: pip install ./plugins/mathmo-plugin-vrp"
    return advice if name.lower() in ("vrp", "cvrp") else None

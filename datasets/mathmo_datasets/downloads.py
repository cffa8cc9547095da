"""Public files that are too large to bundle."""

import os
from pathlib import Path

from mathmo import InputError


def fetch(name: str, url: str, sha256: str | None) -> Path:
    """The file `name` under the folder MATHMO_DATA, or else a download, which is kept in the user's cache."""
    if (folder := os.environ.get("MATHMO_DATA")) and (local := Path(folder, name)).is_file():
        return local
    import pooch

    cached = pooch.os_cache("mathmo") / "data" / name
    try:
        return Path(pooch.retrieve(url, sha256, cached.name, cached.parent))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download {url} ({type(error).__name__}). Put the file at {cached}, "
            f"or at {name} under a folder that MATHMO_DATA names."
        ) from None

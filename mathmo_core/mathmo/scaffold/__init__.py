"""`mathmo new`: writes a plugin from the templates in this folder."""

import re
from pathlib import Path

import jinja2

from mathmo.errors import InputError
from mathmo.registry import problems


def new_plugin(name: str, parent: str | Path = ".") -> Path:
    """Make the folder `name`, holding an installable plugin with a working problem of that name."""
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]{0,38}[A-Za-z0-9])?", name):
        raise InputError(f"{name!r} cannot name a problem. Use a letter and then letters, digits, - or _.")
    if name.lower() in [adapter.name.lower() for adapter in problems()]:
        raise InputError(f"A problem named {name!r} is installed already. Choose another name.")
    folder, package = Path(parent, name), "mathmo_plugin_" + name.lower().replace("-", "_")
    if folder.exists():
        raise InputError(f"{folder} already exists.")
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "plugin"), keep_trailing_newline=True)
    for template in templates.list_templates(extensions=["jinja"]):
        file = folder / template.removesuffix(".jinja").replace("package", package)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(templates.get_template(template).render(name=name, package=package), encoding="utf-8")
    return folder

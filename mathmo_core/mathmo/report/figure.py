"""A chart outside the report: in a notebook, or as a file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import vl_convert

from mathmo.errors import InputError

Spec = dict[str, Any]

FONT = "Helvetica, Arial, sans-serif"
STYLE = {
    "font": FONT,
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 13, "fontWeight": 600, "subtitleColor": "#667", "offset": 8},
    "axis": {
        **{
            "labelFontSize": 11,
            "titleFontSize": 12,
            "titleFontWeight": 400,
            "labelColor": "#556",
            "titleColor": "#334",
        },
        **{"gridColor": "#eceef2", "domainColor": "#ccd", "tickColor": "#ccd", "tickCount": 5, "labelOverlap": True},
    },
    "legend": {
        "orient": "bottom",
        "title": None,
        "labelFontSize": 11,
        "columns": 3,
        "labelLimit": 150,
        "symbolOpacity": 1,
    },
}


@dataclass(frozen=True)
class Figure:
    """`spec` is Vega-Lite, which Altair's `Chart.from_dict` can take further."""

    spec: Spec

    def _repr_svg_(self) -> str:
        return vl_convert.vegalite_to_svg(self.spec, allowed_base_urls=[])

    def save(self, file: str | Path) -> None:
        """As PNG, SVG or PDF, by the file's name."""
        formats = {
            ".png": lambda: vl_convert.vegalite_to_png(self.spec, scale=3, allowed_base_urls=[]),
            ".svg": lambda: self._repr_svg_().encode(),
            ".pdf": lambda: vl_convert.vegalite_to_pdf(self.spec, allowed_base_urls=[]),
        }
        if (suffix := Path(file).suffix.lower()) not in formats:
            raise InputError(f"Cannot save {file}: the name must end in .png, .svg or .pdf.")
        Path(file).write_bytes(formats[suffix]())


def chart(title: str | Spec, rows: list[Spec], *layers: Spec, height: int = 260, **more: Any) -> Spec:
    return {
        "title": title,
        "data": {"values": rows},
        "layer": list(layers),
        "width": 480,
        "height": height,
        "config": STYLE,
    } | more


def layer(mark: str | Spec, **encoding: Any) -> Spec:
    return {"mark": mark, "encoding": encoding}


def axis(field: str, title: str | None, kind: str = "quantitative", **more: Any) -> Spec:
    """Fields have fixed names, since Vega-Lite would read a user's column name as a path."""
    return {"field": field, "type": kind, "axis": {"title": title} | more.pop("axis", {})} | more

"""An adapter's picture of one model, as a chart."""

import re
from typing import Any

from mathmo.report.charts import GREY, PALETTE
from mathmo.report.figure import Spec, axis, chart, layer
from mathmo.structure import Picture

MARKS: dict[str, Spec] = {
    "band": {"type": "area", "opacity": 0.18},
    "bars": {"type": "bar", "stroke": "white", "strokeWidth": 0.5},
    "dashes": {"type": "line", "strokeDash": [5, 4], "strokeWidth": 1.5},
    "line": {"type": "line", "strokeWidth": 1.8, "strokeJoin": "round"},
    "points": {"type": "circle", "size": 26, "opacity": 0.8},
}
NAMES_IN_A_LEGEND = 8


def draw(picture: Picture) -> Spec:
    layers = [each for each in picture.layers if len(each.x)]
    rows = [
        {"style": each.style, "name": each.name, "part": index, "x": each.x, "y": each.y, "to": each.to}
        for index, each in enumerate(layers)
    ]
    names = list(dict.fromkeys(each.name for each in layers if each.name))
    scale = {"domain": names} | ({"scheme": "category20"} if len(names) > len(PALETTE) else {"range": PALETTE})
    named = {
        "test": "datum.name != ''",
        "field": "name",
        "scale": scale,
        "legend": {} if len(names) <= NAMES_IN_A_LEGEND else None,
    }
    colour = {"condition": named, "value": GREY} if names else {"value": PALETTE[0]}
    xs, ys = ([value for each in layers for value in getattr(each, side) if value is not None] for side in "xy")
    ys += [value for each in layers if each.style == "band" for value in each.to if value is not None]
    x, y = _axis("x", picture.x_label, xs), _axis("y", picture.y_label, ys)
    if picture.square and x["type"] == y["type"] == "quantitative" and xs and ys:
        half = 0.52 * max(max(xs) - min(xs), max(ys) - min(ys))
        for each, values in ((x, xs), (y, ys)):
            middle = (max(values) + min(values)) / 2
            each["scale"] |= {"domain": [middle - half, middle + half], "nice": False}
    extras: dict[str, Spec] = {
        "band": {"y2": {"field": "to"}},
        "bars": {"x2": {"field": "to"}} if any(len(each.to) for each in layers) else {},
        **{style: {"order": {"field": "step"}} for style in ("line", "dashes")},  # a tour is not sorted by x
    }
    marks = [
        layer(mark, x=x, y=y, color=colour, detail={"field": "part"}, **extras.get(style, {}))
        | {"transform": [{"filter": {"field": "style", "equal": style}}]}
        for style, mark in MARKS.items()
        if any(each.style == style for each in layers)
    ]
    unpack = [{"flatten": ["x", "y", "to"]}, {"window": [{"op": "row_number", "as": "step"}]}]
    unpack += [{"calculate": "toDate(datum.x)", "as": "x"}] * (x["type"] == "temporal")
    tall = min(700, 60 + 24 * len(set(ys))) if y["type"] == "nominal" else 480 if picture.square else 280
    return chart(picture.title, rows, *marks, height=tall, transform=unpack, usermeta={"square": picture.square})


def _axis(field: str, label: str, values: list[Any]) -> Spec:
    if not any(isinstance(value, str) for value in values):
        plain = (
            {"format": "d"} if values and min(values) > 1000 and max(values) < 2200 and field == "x" else {}
        )  # years
        return axis(field, label or None, scale={"zero": False, "nice": field == "y"}, axis=plain)
    if field == "x" and all(re.match(r"\d{4}-\d\d", str(value)) for value in values):
        return axis(field, label or None, "temporal", scale={"type": "utc"})
    in_order = sorted(set(map(str, values)), key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))
    return axis(field, label or None, "nominal", scale={"domain": in_order})

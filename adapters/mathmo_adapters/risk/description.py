"""Puts a fit of the built-in form into words, in the user's column names."""

import itertools
from collections.abc import Iterator

import numpy as np

from mathmo import Outcome, Structure

from .programs.model import Factor, Plain, Term, predict, to_risk

MOST_TOTALS = 16


def readable_fit(outcome: Outcome) -> Plain | None:
    """The last fit, if it has the built-in form and is what really made the predictions."""
    fitted, features = outcome.fitted[-1], (outcome.instances[-1].query or {})["features"]
    try:
        same = np.allclose(predict(fitted, features[:200]), outcome.outputs[-1][:200], rtol=0, atol=1e-9)
        return fitted if same and all(map(count_terms, outcome.fitted)) and "calibrated" in fitted else None
    except (LookupError, TypeError, ValueError, AttributeError):  # a program may keep any state that it likes
        return None


def count_terms(fitted: Plain) -> int:
    """Terms, rules or leaves."""
    return sum(
        len(part["terms"]) if "terms" in part else (len(part["trees"]["value"]) + len(part["trees"]["roots"])) // 2
        for part in fitted["parts"]
    )


def describe(outcome: Outcome) -> Structure | None:
    if not (fitted := readable_fit(outcome)):
        return None
    answers, parts = outcome.instances[-1].answers, fitted["parts"]
    if len(parts) > 1 or "trees" in parts[0]:
        lines = [f"The log-odds of {answers.event_name} are {fitted['shift']:.3g}, plus:", *map(_summary, parts)]
        return Structure(lines=lines, parameters=count_terms(fitted), complete=False)
    words, part = Words(answers.columns, answers.event_name, fitted["shift"], parts[0]), parts[0]
    said = {"sum": words.sum, "points": words.points, "tree": words.rules, "list": words.rules}[part["form"]]()
    cuts = {
        (column, end) for term in part["terms"] for kind, column, *ends, _ in term for end in ends if kind != "ramp"
    }
    thresholds = sum(np.isfinite(end) and answers.columns[column]["levels"] is None for column, end in cuts)
    return Structure(lines=list(said), parameters=int(1 + len(part["terms"]) + thresholds))


def _summary(part: Plain) -> str:
    size = count_terms({"parts": [part]})
    if "terms" in part:
        model = "a Cox model" if part["link"] == "hazard" else "an additive model"
        return f"{part['weight']:.2f} x those of {model} of {size} terms"
    trees = f"{len(part['trees']['roots'])} {'averaged' if part['link'] == 'risk' else 'boosted'} trees"
    return f"{part['weight']:.2f} x those of {trees} with {size:,} leaves"


class Words:
    def __init__(self, columns: list[Plain], event: str, shift: float, part: Plain) -> None:
        self.columns, self.event, self.part = columns, event, part
        self.scale, self.shift = part["weight"], shift
        self.intercept = shift + self.scale * part["intercept"]

    def factor(self, factor: Factor) -> str:
        kind, at, low, high, centre = factor
        name, levels = self.columns[at]["name"], self.columns[at]["levels"]
        if kind == "ramp":
            held = f"clip({name}, {low:.10g}, {high:.10g})" if np.isfinite(low) else name
            return f"({held} {'-' if centre > 0 else '+'} {abs(centre):.10g})" if centre else held
        if np.isinf([low, high]).all():
            return f"{name} is {'known' if kind == 'in' else 'missing'}"
        if levels:
            return f"{name} is {'not ' * (kind == 'out')}{levels[round(low + 0.5)]}"
        if kind == "out":
            return f"{name} <= {low:.10g} (or missing)"
        return (
            f"{name} > {low:.10g}"
            if np.isinf(high)
            else f"{low:.10g} < " * bool(np.isfinite(low)) + f"{name} <= {high:.10g}"
        )

    def term(self, term: Term) -> str:
        return " x ".join(self.factor(each) if each[0] == "ramp" else f"[{self.factor(each)}]" for each in term)

    def sum(self) -> Iterator[str]:
        scale, errors = self.scale, self.part.get("errors")
        if self.part["link"] == "hazard":
            yield f"The risk of {self.event} is 1 - exp(-exp(s)), where s is {self.part['intercept']:.4g} plus:"
            scale = 1.0
        else:
            yield f"The log-odds of {self.event} are {self.intercept:.4g} plus:"
        terms, coefficients = self.part["terms"], scale * np.asarray(self.part["coefficients"])
        for _, run in itertools.groupby(range(len(terms)), lambda at: self._curve(terms[at]) or at):
            first, *others = run
            stretches = [terms[at][0] for at in (first, *others)]
            if len(others) and all(one[3] == other[2] for one, other in itertools.pairwise(stretches)):
                yield self._knots(stretches, coefficients[[first, *others]])
                continue
            for at in (first, *others):
                doubt = "" if errors is None else f", posterior sd {scale * errors[at]:.2g}"
                yield f"{coefficients[at]:+.4g} x {self.term(terms[at])}{doubt}"
        yield "[...] is 1 if true and else 0. A missing number adds 0."
        if self.part["link"] == "hazard" and (self.scale, self.shift) != (1, 0):
            yield f"Then its log-odds are multiplied by {self.scale:.3g}, and {self.shift:.3g} is added."

    @staticmethod
    def _curve(term: Term) -> str:
        return f"column {term[0][1]}" if len(term) == 1 and term[0][0] == "ramp" else ""

    def _knots(self, stretches: list[Factor], slopes: np.ndarray) -> str:
        _, at, lows, highs, centres = map(np.array, zip(*stretches, strict=True))
        heights = (
            f"{slopes @ (np.clip(knot, lows, highs) - centres):+.3f} at {knot:.10g}" for knot in [lows[0], *highs]
        )
        return f"a curve in {self.columns[at[0]]['name']}, straight between {', '.join(heights)}, and level beyond"

    def points(self) -> Iterator[str]:
        worth = np.round(self.part["coefficients"] / self.part["unit"]).astype(int)
        for points, (factor,) in sorted(zip(worth, self.part["terms"], strict=True), key=lambda pair: -pair[0]):
            yield f"{points:+d} point{'s' * bool(abs(points) > 1)} if {self.factor(factor)}"
        unit, low, high = self.scale * self.part["unit"], worth[worth < 0].sum(), worth[worth > 0].sum()
        yield f"The log-odds of {self.event} are {self.intercept:.4g} {unit:+.4g} x the total."
        totals = range(low, high + 1, (high - low) // MOST_TOTALS + 1)
        yield "Risk by total: " + ", ".join(
            f"{total}: {to_risk(self.intercept + unit * total):.1%}" for total in totals
        )

    def rules(self) -> Iterator[str]:
        for at, (term, odds) in enumerate(zip(self.part["terms"], self.part["coefficients"], strict=True)):
            opening = "Else if" if at and self.part["form"] == "list" else "If"
            condition = f"{opening} {' and '.join(map(self.factor, term))}" if term else "Otherwise"
            yield f"{condition}: the risk of {self.event} is {to_risk(self.intercept + self.scale * odds):.1%}"

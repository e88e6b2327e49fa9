"""What `Kernel.check` found."""

import html
import json
from typing import Any, NamedTuple


class Interval(NamedTuple):
    """Values of one argument, both ends included."""

    name: str
    low: float
    high: float


class Culprit(NamedTuple):
    """An operation that loses digits, and where it does."""

    cause: str
    description: str
    ranges: list[Interval]


class Suggestion(NamedTuple):
    """A formula that measured better on the ranges that were given. `vectorize` takes its text."""

    formula: str
    ulps: float
    median_ulps: float
    bad_share: float
    nanoseconds: float
    original_nanoseconds: float


def _intervals(ranges: list[dict[str, Any]]) -> list[Interval]:
    return [Interval(it["name"], float(it["low"]), float(it["high"])) for it in ranges]


class Report:
    """What `Kernel.check` found. Print it to read all of it. In a notebook it draws itself."""

    # A report that an earlier release pickled has only its worst error and its text.
    _json, _svg = "{}", ""

    def __init__(self, ulps: float, text: str, json: str = "{}", svg: str = "") -> None:
        self._ulps, self._text, self._json, self._svg = ulps, text, json, svg

    def _field(self, key: str) -> Any:
        return json.loads(self._json)[key]

    @property
    def ulps(self) -> float:
        """The worst error, in units in the last place."""
        return self._ulps

    @property
    def arguments(self) -> dict[str, float]:
        """Where the worst error is."""
        return {name: float(value) for name, value in self._field("at").items()}

    @property
    def median_ulps(self) -> float:
        """The median error, of inputs that are spread evenly over the ranges."""
        return float(self._field("median_ulp"))

    @property
    def max_ulp(self) -> float:
        """The error past which an input is bad."""
        return float(self._field("max_ulp"))

    @property
    def bad_share(self) -> float:
        """The share of the inputs that are bad, from 0 to 1."""
        return float(self._field("bad_share"))

    @property
    def good_ranges(self) -> list[Interval]:
        """The intervals in which no input was bad, whatever the other arguments were."""
        return _intervals(self._field("good"))

    @property
    def bad_ranges(self) -> list[Interval]:
        """The intervals between the good ones. They hold the bad inputs."""
        return _intervals(self._field("bad"))

    @property
    def culprits(self) -> list[Culprit]:
        """The operations that are to blame, with the commonest first."""
        return [
            Culprit(it["cause"], it["description"], _intervals(it["ranges"]))
            for it in self._field("culprits")
        ]

    @property
    def suggestion(self) -> Suggestion | None:
        """A better formula, if this one is bad and the search found one."""
        formula, measured = self._field("suggestion"), self._field("suggestion_measured")
        keys = ["worst_ulp", "median_ulp", "bad_share", "nanoseconds", "original_nanoseconds"]
        return None if formula is None else Suggestion(formula, *(float(measured[k]) for k in keys))

    def to_json(self) -> str:
        """What `estrin check --json` prints."""
        return self._json

    def plot(self) -> str:
        """The SVG picture that `estrin check --plot` writes."""
        return self._svg

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        text = html.escape(self._text)
        return f'<div><pre style="white-space: pre-wrap">{text}</pre>{self._svg}</div>'

"""A section's measurements, as they are kept between measuring and writing the page."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Contest:
    """estrin's time, and the times of the peers that count, in the section's unit."""

    ours: float
    peers: dict[str, float]
    # Further figures, by the title of their column.
    extras: dict[str, float] = field(default_factory=dict)

    @property
    def rival(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def speed(self) -> float:
        return self.peers[self.rival] / self.ours


# A row's contests by their variant, such as the tier. Where there is one, that is "".
Row = dict[str, Contest]
# For each row of a section, what measures it. That raises if a result of estrin's is wrong.
Rows = dict[str, Callable[[], Row]]


def against_peers(times: dict[str, float], extras: dict[str, float] | None = None) -> Row:
    """The row of one contest, from a race in which `estrin` took part."""
    peers = {label: time for label, time in times.items() if label != "estrin"}
    return {"": Contest(times["estrin"], peers, extras or {})}


@dataclass
class Record:
    rows: dict[str, Row] = field(default_factory=dict)
    # Why each of the other rows has no time.
    failures: dict[str, str] = field(default_factory=dict)

    def variants(self) -> dict[str, dict[str, Contest]]:
        """The contests by variant, and then by row."""
        grouped: dict[str, dict[str, Contest]] = {}
        for name, row in self.rows.items():
            for variant, contest in row.items():
                grouped.setdefault(variant, {})[name] = contest
        return grouped

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    @staticmethod
    def load(path: Path) -> "Record":
        fields = json.loads(path.read_text())
        rows = {
            name: {variant: Contest(**contest) for variant, contest in row.items()}
            for name, row in fields["rows"].items()
        }
        return Record(rows, fields["failures"])

"""The measurements, as they are kept between measuring and writing the page."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

# The most error, in ULPs, of a peer in each tier's class.
CLASSES = {"precise": 1.01, "fast": 4.0}


@dataclass
class Row:
    """A function or a workload. Times are nanoseconds per element."""

    name: str
    ours: dict[str, float]
    peers: dict[str, float]
    slowdowns: dict[str, dict[str, float]]
    wrong: list[str]
    ulps: dict[str, float] = field(default_factory=dict)
    floor_cycles: dict[str, float] = field(default_factory=dict)
    compile_ms: dict[str, float] = field(default_factory=dict)
    jax_compile_ms: float | None = None

    def rival(self, tier: str) -> str:
        """The fastest peer. For a function it must be of the tier's class, or the nearest to it."""
        peers = list(self.peers)
        if self.ulps:
            # A few of SLEEF's functions hold their bound only on a documented part of the domain.
            within = [it for it in peers if self.ulps[it] <= CLASSES[tier] or it == "SLEEF u10"]
            peers = within or [min(peers, key=self.ulps.__getitem__)]
        return min(peers, key=self.peers.__getitem__)

    def speedup(self, tier: str) -> float:
        return self.peers[self.rival(tier)] / self.ours[tier]


@dataclass
class Record:
    machine: str
    versions: list[str]
    gigahertz: float
    functions: list[Row]
    workloads: list[Row]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))

    @staticmethod
    def load(path: Path) -> "Record":
        fields = json.loads(path.read_text())
        for rows in ("functions", "workloads"):
            fields[rows] = [Row(**row) for row in fields[rows]]
        return Record(**fields)

"""The records in brief: a line for each group of rows, and the rows that estrin loses."""

from collections import Counter
from dataclasses import dataclass
from statistics import geometric_mean

from bench.peers.record import Contest, Record
from bench.peers.sections import SECTIONS
from bench.tools import table


@dataclass
class Group:
    """The rows of one section in one variant."""

    title: str
    contests: dict[str, Contest]

    @property
    def mean(self) -> float:
        return geometric_mean(it.speed for it in self.contests.values())

    @property
    def lost(self) -> list[str]:
        """The worst first. A ratio that prints as 1.00 is a tie."""
        speeds = {name: it.speed for name, it in self.contests.items()}
        return sorted((it for it in speeds if round(speeds[it], 2) < 1), key=speeds.__getitem__)

    @property
    def rivals(self) -> str:
        """Each peer that is the fastest on some row, with the count of those if they differ."""
        counts = Counter(it.rival.split()[0] for it in self.contests.values())
        if len(counts) == 1:
            return next(iter(counts))
        return ", ".join(f"{peer} ({count})" for peer, count in counts.most_common())


def groups(records: dict[str, Record]) -> list[Group]:
    return [
        Group(f"{len(contests)} {title}" + (f", `{variant}`" if variant else ""), contests)
        for name, record in records.items()
        if (title := SECTIONS[name].title)
        for variant, contests in record.variants().items()
    ]


def ratio(value: float) -> str:
    return f"{value:.2f}×" if value < 10 else f"{value:.0f}×"


def summary(records: dict[str, Record]) -> str:
    header = ["", "Fastest peer (on how many rows)", "estrin's speed", "Least", "Rows lost"]
    lines = []
    for group in groups(records):
        least = min(it.speed for it in group.contests.values())
        figures = [f"**{ratio(group.mean)}**", ratio(least), str(len(group.lost))]
        lines.append([group.title, group.rivals, *figures])
    return table(header, lines)


def failures(records: dict[str, Record]) -> list[str]:
    return [
        f"- **Failed, and in no figure:** {name} in `{section}`. {reason}"
        for section, record in records.items()
        for name, reason in record.failures.items()
    ]


def losses(records: dict[str, Record]) -> str:
    lines = failures(records)
    for group in groups(records):
        by_rival: dict[str, list[str]] = {}
        for name in group.lost:
            contest = group.contests[name]
            by_rival.setdefault(contest.rival, []).append(f"`{name}` {ratio(contest.speed)}")
        if by_rival:
            sentences = (f"To {rival}: {', '.join(rows)}." for rival, rows in by_rival.items())
            lines.append(f"- **Of {group.title}.** {' '.join(sentences)}")
    return "\n".join(lines) or "On no row."

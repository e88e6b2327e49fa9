"""Fills in `page.md`, and the README's figures."""

from pathlib import Path
from statistics import geometric_mean, median
from string import Template

from bench.cases import losses
from bench.peers import accuracy, host, summary, timing
from bench.peers.record import Contest, Record
from bench.peers.sections import SECTIONS, calls, first, formulas, functions, packages, special
from bench.peers.summary import ratio
from bench.tools import table

_BEGIN = "<!-- scripts/bench-peers writes from here -->"
_END = "<!-- scripts/bench-peers writes to here -->"


def spliced(document: str, text: str) -> str:
    """The document with new text between its two marks."""
    head, tail = document[: document.index(_BEGIN)], document[document.index(_END) :]
    return f"{head}{_BEGIN}\n{text.strip()}\n{tail}"


def headline(records: dict[str, Record]) -> str:
    compiling = _median(records["first"], first.COMPILING)
    lead = f"On one core of {host.machine()}, as geometric means over each row's fastest peer:"
    return "\n\n".join([lead, summary.summary(records), *summary.failures(records), ""]) + (
        f"For long arrays, the median formula compiles in {compiling} ms."
    )


def page(records: dict[str, Record]) -> str:
    tables = {
        name: _table(record, SECTIONS[name].shows_all_peers) for name, record in records.items()
    }
    tables["overheads"] = _overheads(records["overheads"])
    counts = {
        "samples": accuracy.SAMPLES,
        "rounds": timing.ROUNDS,
        "least_rounds": timing.LEAST_ROUNDS,
        "package_elements": packages.ELEMENTS,
        "loss_elements": losses.N,
        "formula_elements": formulas.ELEMENTS,
        "function_elements": functions.ELEMENTS,
        "special_elements": special.ELEMENTS,
        "first_elements": first.ELEMENTS,
        "few_elements": calls.FEW_ELEMENTS,
        "side": calls.SIDE,
    }
    return Template(Path(__file__).with_name("page.md").read_text()).substitute(
        tables | {name: f"{count:,}" for name, count in counts.items()},
        machine=host.machine(),
        versions=", ".join(host.versions()),
        summary=summary.summary(records),
        losses=summary.losses(records),
        first_call=_median(records["packages"], packages.FIRST_CALL),
        compiling=_median(records["first"], first.COMPILING),
    )


def _figure(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def _median(record: Record, extra: str) -> str:
    values = [row[""].extras[extra] for row in record.rows.values() if extra in row[""].extras]
    return _figure(median(values)) if values else "-"


def _table(record: Record, shows_all_peers: bool) -> str:
    """Folded away, so that the page stays short."""
    lines = {name: _cells(row, shows_all_peers) for name, row in record.rows.items()}
    fullest = sorted(lines.values(), key=len, reverse=True)
    columns = list(dict.fromkeys(column for cells in fullest for column in cells))
    body = [[name, *(cells.get(it, "-") for it in columns)] for name, cells in lines.items()]
    text = table(["", *(title for _, title in columns)], body)
    return f"<details><summary>The {len(body)} rows</summary>\n\n{text}\n\n</details>"


def _cells(row: dict[str, Contest], shows_all_peers: bool) -> dict[tuple[str, str], str]:
    """By variant and title. Variants that met the same peers share those columns."""
    cells: dict[tuple[str, str], str] = {}
    last = list(row.values())[-1]
    for variant, contest in row.items():
        own = {f"estrin {variant}".strip(): _figure(contest.ours), "Speed": ratio(contest.speed)}
        if not shows_all_peers:
            own["Peer"] = f"{_figure(contest.peers[contest.rival])} {contest.rival}"
        elif contest is last or contest.peers != last.peers:
            own |= {peer: _figure(time) for peer, time in contest.peers.items()}
        own |= {title: _figure(value) for title, value in contest.extras.items()}
        cells |= {(variant, title): cell for title, cell in own.items()}
    return cells


def _overheads(record: Record) -> str:
    lines = []
    for variant, contests in record.variants().items():
        costs = {name: 1 / it.speed for name, it in contests.items()}
        worst = max(costs, key=costs.__getitem__)
        mean = geometric_mean(costs.values())
        lines.append([variant, ratio(mean), f"{ratio(costs[worst])} ({worst})"])
    return table(["estrin's time", "Geometric mean", "Most"], lines)

"""Fills in `page.md`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean, median
from string import Template

from bench.peers import accuracy, kernels, measure, rare
from bench.peers.kernels import TIERS
from bench.peers.record import Record, Row
from bench.tools import table

# Other scripts print the figures below this line.
_END = "<!-- scripts/bench-peers writes this page down to here, and keeps the rest. -->"


def page(record: Record, published: str) -> str:
    """`published` is the page as it stands, whose later sections are kept."""
    return f"{_measured(record)}\n{published[published.index(_END) :]}"


def _measured(record: Record) -> str:
    return Template(Path(__file__).with_name("page.md").read_text()).substitute(
        machine=record.machine,
        gigahertz=f"{record.gigahertz:.2f}",
        versions=", ".join(record.versions),
        rounds=kernels.ROUNDS,
        samples=f"{accuracy.SAMPLES:,}",
        function_elements=f"{measure.FUNCTION_ELEMENTS:,}",
        workload_elements=f"{measure.WORKLOAD_ELEMENTS:,}",
        rare_elements=f"{rare.COUNT:,}",
        summary=summary(record),
        losses=_losses(record),
        functions=_functions(record),
        workloads=_workloads(record.workloads),
        compiling=_compiling(record.workloads),
        rare=_rare(record),
        reproducible=_reproducible(record),
    )


def _groups(record: Record) -> Iterator[tuple[str, str, list[Row]]]:
    for noun, rows in (("functions", record.functions), ("workloads", record.workloads)):
        for tier in TIERS if rows else ():
            yield f"{len(rows)} {noun}, `{tier}`", tier, rows


def _spread(ratios: dict[str, float], extreme: Callable[..., str]) -> list[str]:
    name = extreme(ratios, key=ratios.get)
    return [f"{geometric_mean(ratios.values()):.2f}×", f"{ratios[name]:.2f}× ({name})"]


def summary(record: Record) -> str:
    lines = [
        [title, *_spread({row.name: row.speedup(tier) for row in rows}, min)]
        for title, tier, rows in _groups(record)
    ]
    return table(["Speed over the fastest peer's", "Geometric mean", "Least"], lines)


def _losses(record: Record) -> str:
    lines = []
    for title, tier, rows in _groups(record):
        lost = sorted((row.speedup(tier), row.name, row.rival(tier)) for row in rows)
        cells = [f"{name} ({ratio:.2f}× {peer})" for ratio, name, peer in lost if ratio < 1]
        lines.append(f"- Of {title}: {', '.join(cells) or 'none'}.")
    return "\n".join(lines)


def _contest(row: Row, tier: str) -> list[str]:
    rival = row.rival(tier)
    return [f"{row.ours[tier]:.2f}", f"{row.peers[rival]:.2f} {rival}", f"{row.speedup(tier):.2f}×"]


def _functions(record: Record) -> str:
    header, lines = ["Function"], [[row.name] for row in record.functions]
    for tier in TIERS:
        header += [f"`{tier}`", "Peer", "Speed", "Over floor"]
        for cells, row in zip(lines, record.functions):
            distance = row.ours[tier] * record.gigahertz / row.floor_cycles[tier]
            cells += [*_contest(row, tier), f"{distance:.2f}"]
    return table(header, lines)


def _workloads(rows: list[Row]) -> str:
    peers = list(dict.fromkeys(peer for row in rows for peer in row.peers))
    header = ["Workload", *(it for tier in TIERS for it in (f"`{tier}`", "Speed")), *peers]
    lines = []
    for row in rows:
        ours = [it for tier in TIERS for it in _contest(row, tier)[::2]]
        theirs = {peer: f"{time:.2f}" for peer, time in row.peers.items()}
        theirs[row.rival("fast")] = f"**{theirs[row.rival('fast')]}**"
        lines.append([row.name, *ours, *(theirs.get(peer, "-") for peer in peers)])
    return table(header, lines)


def _compiling(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        jax = ["-", "-"]
        if theirs := row.jax_compile_ms:
            jax = [f"{theirs:.1f}", f"{theirs / row.compile_ms['precise']:.0f}×"]
        lines.append([row.name, *(f"{row.compile_ms[tier]:.2f}" for tier in TIERS), *jax])
    if rows:
        medians = (median(row.compile_ms[tier] for row in rows) for tier in TIERS)
        lines.append(["**Median**", *(f"**{it:.2f}**" for it in medians), "", ""])
    return table(["Workload", "`precise`", "`fast`", "JAX", "JAX over `precise`"], lines)


def _rare(record: Record) -> str:
    kinds = list((record.functions + record.workloads)[0].slowdowns["precise"])
    lines = []
    for title, tier, rows in _groups(record):
        columns = ({row.name: row.slowdowns[tier][kind] for row in rows} for kind in kinds)
        lines.append([title, *(", ".join(_spread(column, max)) for column in columns)])
    return table(["With 1%", *kinds], lines)


def _reproducible(record: Record) -> str:
    lines = []
    for title, tier, rows in _groups(record):
        costs = {row.name: row.ours[f"{tier} reproducible"] / row.ours[tier] for row in rows}
        lines.append([title, *_spread(costs, max)])
    return table(["Rows", "Geometric mean", "Most"], lines)

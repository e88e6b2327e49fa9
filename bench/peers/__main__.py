"""Times estrin beside its peers, and writes docs/reference/performance.md and its chart."""

import argparse

from bench import programs
from bench.peers.chart import chart
from bench.peers.measure import measure
from bench.peers.page import page, summary
from bench.peers.record import Record
from bench.tools import ROOT


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench-peers", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", help="only these, as exp_f32 or mish; docs/ is left alone"
    )
    parser.add_argument("--render", action="store_true", help="use the last run's measurements")
    options = parser.parse_args()
    groups = [programs.functions(), programs.workloads()]
    names = [program.name for group in groups for program in group]
    if unknown := set(options.rows) - set(names):
        parser.error(f"no row is called {min(unknown)}; the rows are {', '.join(names)}")

    kept = ROOT / ("target/bench/some.json" if options.rows else "target/bench/all.json")
    if not options.render:
        kept.parent.mkdir(parents=True, exist_ok=True)
        chosen = ([it for it in group if it.name in (options.rows or names)] for group in groups)
        measure(*chosen).save(kept)
    elif not kept.exists():
        parser.error(f"nothing has been measured yet: there is no {kept}")
    record = Record.load(kept)
    rows = record.functions + record.workloads
    if wrong := [f"{row.name} ({build})" for row in rows for build in row.wrong]:
        raise SystemExit(f"estrin's results are wrong, so no page is written: {', '.join(wrong)}")

    published = ROOT / "docs/reference/performance.md"
    folder = kept.parent if options.rows else published.parent
    (folder / "performance.md").write_text(page(record, published.read_text()))
    (folder / "performance.svg").write_text(chart(record))
    print(f"{summary(record)}\n\nWrote {folder}/performance.md")


main()

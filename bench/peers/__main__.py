"""Times estrin beside its peers. Writes docs/reference/performance.md and the README's figures."""

import argparse
import sys
import time
from pathlib import Path

from bench.peers import host, page, summary
from bench.peers.chart import chart
from bench.peers.measure import measure
from bench.peers.record import Record
from bench.peers.sections import SECTIONS
from bench.tools import ROOT


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench-peers", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        help=f"measure only these, and keep the others' records: {', '.join(SECTIONS)}",
    )
    parser.add_argument(
        "--rows",
        nargs="+",
        default=[],
        metavar="WORD",
        help="a trial of the rows whose names have a word; it writes only in target/bench/trial",
    )
    parser.add_argument("--render", action="store_true", help="write from the records as they are")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"no section is called {min(unknown)}; they are {', '.join(SECTIONS)}")

    folder = ROOT / ("target/bench/trial" if options.rows else "target/bench")
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.json" for name in SECTIONS}
    for name in [] if options.render else options.sections or SECTIONS:
        start = time.perf_counter()
        measure(name, options.rows).save(paths[name])
        print(f"{name} took {time.perf_counter() - start:.0f} s\n", file=sys.stderr)

    records = {name: Record.load(path) for name, path in paths.items() if path.exists()}
    print(summary.summary(records), end="\n\n")
    if missing := [name for name in SECTIONS if name not in records]:
        print(f"No page is written until these have been measured too: {' '.join(missing)}")
    else:
        _write(records, folder if options.rows else None)
    if failures := summary.failures(records):
        raise SystemExit("\n".join(failures))


def _write(records: dict[str, Record], trial: Path | None) -> None:
    readme, performance = ROOT / "README.md", ROOT / "docs/reference/performance.md"
    texts = {
        readme: page.spliced(readme.read_text(), page.headline(records)),
        performance: page.spliced(performance.read_text(), page.page(records)),
        performance.with_suffix(".svg"): chart(summary.groups(records), host.machine()),
    }
    for published, text in texts.items():
        path = trial / published.name if trial else published
        path.write_text(text)
        print(f"Wrote {path}")


main()

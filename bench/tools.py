"""The outside programs that the benchmarks run, and their scratch files."""

import itertools
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ESTRIN = os.environ.get("ESTRIN", str(ROOT / "target/release/estrin"))

_folder = tempfile.TemporaryDirectory()
_serial = itertools.count()


def scratch(suffix: str, text: str = "") -> Path:
    path = Path(_folder.name) / f"{next(_serial)}{suffix}"
    path.write_text(text)
    return path


def run(*command: str | Path, stdin: str = "") -> str:
    """What the command prints. Its failure ends the benchmark."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

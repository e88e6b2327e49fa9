"""The sections of the benchmark, in the order of the page."""

from dataclasses import dataclass


@dataclass
class Section:
    # The function of this package that gives the section's `Rows`. It is named, and not imported,
    # so that each section loads its peers in a process of its own.
    rows: str
    # What the summary calls the rows. A section that has no title is not in the summary.
    title: str = ""
    # Whether its table has every peer's time, or only the fastest one's.
    shows_all_peers: bool = True
    cores: int = 1


SECTIONS = {
    "packages": Section("packages:rows", "functions of public packages, `jit`"),
    "shapes": Section("arrays:shapes", "broadcasts and strides"),
    "reductions": Section("arrays:reductions", "reductions and tables"),
    "gradients": Section("arrays:gradients", "gradients"),
    "formulas": Section("formulas:rows", "whole formulas"),
    "functions": Section("functions:rows", "elementary functions", shows_all_peers=False),
    "correct": Section("functions:correct", "elementary functions", shows_all_peers=False),
    "special": Section("special:rows", "special functions", shows_all_peers=False),
    "first": Section("first:rows", "first results, compiling included"),
    "calls": Section("calls:small"),
    "threads": Section("calls:threads", cores=2),
    "overheads": Section("overheads:rows"),
}

"""The benchmarks. Each has a command in `scripts/`."""

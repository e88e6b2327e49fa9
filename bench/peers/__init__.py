"""estrin beside its peers. `scripts/bench-peers` installs them and runs this."""

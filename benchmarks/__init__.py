"""Denselet's benchmarks. Run one from the project's root: `python -m benchmarks.training`."""

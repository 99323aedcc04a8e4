"""Benchmarks of partita and its peers. `make bench` runs them, and docs/benchmarks.md describes the method.

- `datasets/` generates, reads and caches the graphs.
- `experiments/` defines which solvers run on which graphs, and scores their results.
- `solvers/` has one adapter for each solver.
- `runner.py` measures one solver on one graph in a subprocess, using `timing.py`.
- `report/` formats the measured rows as tables and a plot.
- `api/` (`make bench-everything`) and `spark.py` are separate benchmarks of partita alone.
"""

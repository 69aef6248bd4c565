"""Public benchmarks, each with its loader, its judge and its metrics in one module.

A module holds `BENCHMARKS`, and is found by its name in `behaviors/benchmark.py`.
"""

"""Benchmarks. `python -m benchmarks [NAME ...]` runs them; most read the corpora in ../shared."""

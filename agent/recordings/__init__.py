"""Reads and writes recorded incidents, for `oncall record`, `oncall replay` and the benchmarks.

A recording is a folder of CSV files, which docs/recordings.md describes. `reader.load` turns one
into the same `Recording` that the live sweep gives the ranker, and `writer.save` does the reverse.
"""

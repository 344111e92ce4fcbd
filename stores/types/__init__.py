"""The types that every store's responses are converted to. They have no I/O.

`telemetry.py` has the data (series, log lines, spans) and `Entity`. `evidence.py` has `Reading`,
the result of one query as the model and the answer checks see it.
"""

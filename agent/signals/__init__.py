"""Knows what metrics mean, and builds the PromQL that reads them. It runs no query itself.

In: the metric and label names that a server has. Out: a `SignalQuery` for each thing worth
measuring, which `agent.sweep` runs. Start at `signal.py` and `standard.py`.

Terms:
- signal: the type of a series, such as error rate or p95 latency, with its unit.
- family: one metric that counts or times requests. It gives several signals (`families.py`).
- outcome: how a request ended, according to a status label (`outcomes.py`).
- fleet query: one query that returns a series for every service.
- own metric: a gauge or counter that is specific to one service, such as a queue's depth.
- component: a database, cache, node or the like, with a table of checks (`components/`).

`rules/` parses alert rules, so that they can be evaluated and explained like any other signal.
"""

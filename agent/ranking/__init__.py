"""Ranks the possible causes of an incident. The code is synchronous and does no I/O.

In: a `Recording`, from the live sweep or from files. Out: a `Ranking` of suspects, with the
incident's onset and end. It uses no model and no training, and knows no service by name. Start at
`ranker.py`, which calls in turn:

- `periods.py`, to choose the time range to examine;
- `observed.py`, to collect each entity's anomalies, faults and last change;
- `presumed.py`, to guess dependencies that no telemetry shows;
- `blame.py`, to score the entities.

`episodes.py` splits a long window into episodes, each of which is one incident. `agent.detect`
defines strength, spike and weight.
"""

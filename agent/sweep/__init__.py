"""The sweep: the automatic first look at all data sources. It uses no model.

In: a `Subject` (the parsed question or alert) and the stores. Out: an `Outcome`, which
`agent.diagnosis` judges. `agent/sweeper.py` is the entry point. From the top down:

- `discovery.py` finds which services, metrics and labels exist, as a cached `Catalog`.
- `plan.py` chooses the time to examine: the present, or the episode that best fits the question.
- `examiner.py` ranks one window, and decides what more to read.
- `collector.py` does the reading, in two stages: aggregates for all services, then traces, logs and
  details for a few suspects.
- `assembly.py` turns what was read into a `Case`: one window's data and its ranking.
- `reads.py` gives each source a deadline, and records what could not be read.

No limit grows with the number of services, and whatever a limit leaves out is reported. The fleet
means all services. An entity is in view unless the question's namespace or environment excludes it.
"""

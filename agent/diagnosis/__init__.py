"""Draws the conclusions from a sweep's data: verdict, confidence, blamed change and rollback.

In: the `Outcome` of `agent.sweep`. Out: a `Diagnosis`, which `agent.report` puts into words. It
does no I/O. Start at `diagnose.py` and `result.py`.

Terms:
- case: the data of one time window, with its ranking (`agent.sweep.case`).
- origin: a kind of source: metrics, logs, traces or the cluster. A cause is confirmed if two
  origins show it and no other suspect is close.
- vital: the current state of one signal, alert or source (`agent.health.proof`).
- doubt: a vital that rules out an all-clear.
"""

"""Finds anomalies, faults and changes in telemetry. The code is synchronous and does no I/O.

In: a `Recording` (series, spans and log lines) or a snapshot of the cluster. Out: the `Anomaly`,
`Fault` and `Change` objects of `observations.py`, which `agent.ranking` turns into suspects. Start
at `detector.py`.

Terms:
- entity: anything that can be a cause, such as a service, database or node.
- strength: ln(how many times worse than before), counting only what exceeds the noise. One unit for
  all signals lets a rise in errors be compared with a rise in latency.
- spike: a run of samples in which one series is above its noise. Its weight is strength times
  minutes.
- period: the time range under examination. The calm time is the incident-free time before it.
- baseline: telemetry from another time, such as the same hour yesterday.
- onset: the time at which a problem began.
- share: a fraction from 0 to 1.
"""

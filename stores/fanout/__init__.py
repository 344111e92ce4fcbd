"""Several stores of one kind, read as one. Start at `base.py` and `roster.py`.

A fan-out has the interface of a single store, so the sweep and the tools need not know of it. It
queries its stores in parallel, adds each store's labels to its data, and merges the results.

  - A member is one store. A survey is the few queries that find which cluster's data it holds.
  - Replicas hold the same data. Their series are merged by the highest value, never summed.
  - Shards hold different data. Their sums and counts are added.
  - A gap is a member that did not answer. `gaps.py` reports it beside the result.
"""

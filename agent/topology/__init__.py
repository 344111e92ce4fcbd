"""Identifies entities, and the dependencies between them.

In: names and labels from metrics, logs, traces, Kubernetes and oncall.toml. Out: one `Entity` for
each real thing, however the sources spell it. No other package turns a name or labels into an
entity. Start at `names.py`. `cluster_reads.py` reads the Kubernetes snapshot.

Terms:
- entity: anything that can be a cause, such as a service, database or node.
- place: a namespace, cluster and environment. An entity with no name stands for a place.
- namesakes: different entities with the same name, such as staging's and production's `cart`.
- stem: a name without case, separators or a suffix such as `-svc`, used to match spellings.
- edge: a dependency of a caller on a callee.
"""

"""Prometheus's HTTP API and PromQL. Start at `store.py`, the interface, and `client.py`."""

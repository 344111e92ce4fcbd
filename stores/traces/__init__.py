"""Trace stores: Tempo and Jaeger. Start at `store.py`, the interface that both implement."""

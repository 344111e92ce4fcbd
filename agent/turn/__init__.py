"""The state and helpers that the graph's nodes and the shortcuts share during a turn.

Start at `state.py` and `context.py`. `State` is saved in the checkpoint after every step, so it
holds only messages and JSON. `Turn` holds the clients and the question, and is never saved.
"""

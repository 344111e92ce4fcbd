"""The read-only tools that the model can call. Start at `tool.py` and `catalogue.py`.

A tool exists only if its source is configured. It takes typed arguments and returns `Reading`s:
short text for the model, with the query and window that produced it. A reading also lists the
services in which it shows a fault, from which an answer's confidence is computed.

An empty result says why, and an error gives the likely fix, so that the model's next call is right.
Descriptions and schemas are sent with every request, so keep them short.
"""

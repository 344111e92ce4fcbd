"""Typed clients for everything that holds data: telemetry, clusters, and the bot's database.

Start at `sources.py`, which holds one installation's clients, and at `types/` for what they return.
A client limits the size and time of each read, enforces the namespace restriction, and raises only
the errors of `errors.py`. With several stores of a kind, `fanout/` puts them behind the interface
of one.
"""

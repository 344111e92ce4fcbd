"""Parses alert rules, to find what a rule measures, its threshold, and the object it is about.

This lets the bot explain any alert with no model and no table of alert names. `book.py` finds an
alert's rule, `conditions.py` takes it apart, `narrowing.py` restricts it to the alert's own series,
and `objects.py` names the object. `agent.sweep.rules` runs the queries.
"""

"""Shortcuts: messages that code answers by itself, such as `summary` or `restart cart`.

Start at `catalogue.py`, which lists them all. A shortcut must be the whole message, and works with
or without a model. `follow_ups.py`, `lookups.py`, `recovery.py` and `unmet.py` answer other common
questions when there is no model.
"""

from agent.shortcuts.catalogue import abilities, shortcut_for
from agent.shortcuts.shortcut import words

__all__ = ["abilities", "shortcut_for", "words"]

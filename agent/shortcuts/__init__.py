"""The questions that code answers by itself, whether or not there is a model."""

from agent.shortcuts.catalogue import abilities, shortcut_for
from agent.shortcuts.shortcut import words

__all__ = ["abilities", "shortcut_for", "words"]

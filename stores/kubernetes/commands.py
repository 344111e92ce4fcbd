"""The kubectl commands that the bot shows to people."""

import shlex
from dataclasses import replace

from stores.types.evidence import Reading


def in_context(command: str, context: str) -> str:
    """Returns the command for one cluster. Without that, it would run in the reader's own."""
    return f"{command} --context {shlex.quote(context)}" if command and context else command


def read_in(reading: Reading, context: str) -> Reading:
    """Returns the reading with its command for one cluster."""
    query = replace(reading.query, text=in_context(reading.query.text, context))
    return replace(reading, query=query)

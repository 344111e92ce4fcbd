"""Amounts of CPU, memory and storage, as people type them."""

import re

from agent.actions.action import Impossible
from agent.wording import code

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})"


def cpu(typed: str) -> str:
    match = re.fullmatch(rf"{_NUMBER} ?(?:(m)(?:illicores?)?|cores?|v?cpus?)?", typed.strip(), re.I)
    if not match or float(match[1]) == 0:
        raise Impossible(f"{code(typed[:40])} is not an amount of CPU. Write `500m` or `2`.")
    return match[1] + ("m" if match[2] else "")


def memory(typed: str) -> str:
    return _bytes(typed, "memory. Write `512Mi` or `2Gi`")


def storage(typed: str) -> str:
    return _bytes(typed, "storage. Write `20Gi` or `1Ti`")


def _bytes(typed: str, advice: str) -> str:
    """Returns the amount as a Kubernetes quantity, reading `512m` as `512M`.

    A unit is required. To Kubernetes `512m` is half a byte and `512` is 512 bytes, and nobody means
    either.
    """
    match = re.fullmatch(rf"{_NUMBER} ?([MGT])(i?)B?", typed.strip(), re.I)
    if not match or float(match[1]) == 0:
        raise Impossible(f"{code(typed[:40])} is not an amount of {advice}.")
    return match[1] + match[2].upper() + match[3].lower()

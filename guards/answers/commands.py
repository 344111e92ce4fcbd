"""Recognises shell commands, which the checks leave unchanged so that they can be pasted."""

import re

_COMMAND = re.compile(
    r"\s*(?:[$#] |(?:sudo|kubectl|helm|curl|wget|git|docker|systemctl|journalctl|oncall)\s"
    r"|(?:[A-Z_]+=\S* )*[a-z./][\w./-]*(?: [\w./:=-]+){0,6} --?[a-zA-Z])"
)


def is_command(code: str) -> bool:
    """Whether any line of it has a prompt, a usual program, or a program with a flag."""
    return any(map(_COMMAND.match, code.splitlines()))

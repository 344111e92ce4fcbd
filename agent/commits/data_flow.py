"""Finds the lines of a source file that a given line depends on: a rough backward slice.

It goes by names and indentation alone, so that it works for any language that is laid out as usual.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property

from agent.commits.clues import terms_in

MAX_STEPS = 4
# The search stops once it has this many, which bounds its time in a huge file.
MAX_LINES = 300

_LONGEST_LINE = 300
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NOT_CODE = re.compile(r"""\"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:^|\s)(?://|# |/\*).*|^\s*\*.*""")
_FUNCTION = re.compile(
    r"\b(?:defp?|fn|fun|func|function) +(?:\([^()]*\) *|<[^<>]*> *)?(?:\w+\.)?(\w+)"
    r"|\b(?:const|let) (\w+)[^=]*= *(?:async +)?(?:\(.*\)[^=]*=>|function\b)"
    # Languages with no keyword for it have a modifier before the name, or a brace after it.
    r"|^\s*(?:public|private|protected|internal|static) [^=(]*?(\w+) *\("
    r"|^\s*(?!(?:if|for|foreach|while|switch|catch|try|else|return|when|using|lock|with)\b)"
    r"(?:[\w<>\[\],?]+ )*(\w+)\([^()]*\)[^=()]*\{$"
)
_TYPE = re.compile(
    r"\b(?:(?:class|struct|interface|record|enum|type|trait|object|defmodule) +)+"
    r"([A-Z]\w*|\w+(?= struct))"
)
_WRITE = re.compile(
    r"\bfor(?:each)?\b(.*?)(?: in | of | : |:=| as )|\bas \$?(\w+)"
    r"|^((?:[^=(]|\([\w, ]*\) *(?==))*?)(?:(?<![!<>=])=(?![=>~])|<-|<<|\+\+"
    r"|\.(?i:add|append|clear|delete|extend|insert|pop|push|put|remove|set|update)\w*\()"
)
# The object before a dot, and an index, are read and not written.
_READ_ON_THE_LEFT = re.compile(r"\w+(?=\.|->)|\[[^\[\]]*\]$")
_FIELD = r"(?:\.|->|@)"
_CLOSURE = re.compile(r"(?:=>|\bfunc(?:tion)? *\(.*) *\{$")
_IMPORT = re.compile(r"\s*(?:import|from|use|alias) |using [\w.]+;")
_CONTINUES = ("{", ")", "]")
_KEYWORDS = frozenset(
    "async await const else false final for func if in int let mut new nil None not null private "  # noqa: SIM905
    "pub public readonly return self static string String this true val var".split()
)


class SourceFile:
    """A source file, analysed by names and indentation. Lines are numbered from 1."""

    def __init__(self, text: str) -> None:
        self.lines = ["", *(line[:_LONGEST_LINE].rstrip() for line in text.split("\n"))]
        self._code = [_NOT_CODE.sub('""', line).removesuffix('""').rstrip() for line in self.lines]

    @cached_property
    def terms(self) -> set[str]:
        """All of its words, those in strings too, as `terms_in` spells them."""
        return {*terms_in("\n".join(self.lines), shortest=2)}

    def names_in(self, lines: Iterable[int]) -> set[str]:
        return {name for at in lines for name in _NAME.findall(self._code[at])} - _KEYWORDS

    def block(self, start: int) -> range:
        """Returns the line and those that are indented under it."""
        end = start
        for at in range(start + 1, len(self._code)):
            if not (code := self._code[at].strip()):
                continue
            depth = self._indent(at) - self._indent(start)
            if depth < 0 or (depth == 0 and not code.startswith(_CONTINUES)):
                break
            end = at
        return range(start, end + 1)

    def function_at(self, line: int) -> int | None:
        """Returns the first line of the innermost function that holds `line`."""
        return next((at for at in (line, *self._parents(line)) if at in self._functions), None)

    def definition(self, name: str) -> list[int]:
        """Returns the lines of the functions with this name, or the fields of such a type."""
        return [
            at
            for start in self._starts[name]
            for at in self.block(start)
            if start in self._functions or self.function_at(at) is None
        ]

    def constant(self, name: str) -> list[int]:
        """Returns the lines outside every function that give the name its value."""
        outside = (at for at in self._uses[name] if self.function_at(at) is None)
        starts = (at for at in outside if name in _NAME.findall(self._left_side(at)))
        return [at for start in starts for at in self.block(start)]

    def feeding(self, seeds: Iterable[int]) -> dict[int, int]:
        """Returns each line that the `seeds` lines depend on, with its distance in steps."""
        steps = {at: 0 for at in seeds if 0 < at < len(self._code)}
        queue = deque(steps)
        own = {self._functions[start] for at in steps if (start := self.function_at(at))}
        while queue and len(steps) < MAX_LINES and steps[line := queue.popleft()] < MAX_STEPS:
            for at in self._inputs(line, own):
                if at not in steps:
                    steps[at] = steps[line] + 1
                    queue.append(at)
        return steps

    def _inputs(self, line: int, own: set[str]) -> Iterator[int]:
        """Yields the lines that enclose `line`, and those that set or check the names it uses."""
        if _IMPORT.match(self._code[line]):
            return
        start = self.function_at(line)
        yield from (at for at in self._parents(line) if start and at >= start)
        for name in self.names_in([line]) - own - {self._functions.get(line)}:
            yield from self.definition(name)
            for at in self._uses[name] if line != start else ():
                if self._is_input(name, at, line, start):
                    is_loop = self._code[at].lstrip().startswith("for")
                    yield from [at] if is_loop else self.block(at)
        if line == start and self._functions[line] in own:
            # Its parameters come from its callers.
            yield from self._uses[self._functions[line]]

    def _is_input(self, name: str, at: int, line: int, start: int | None) -> bool:
        where, code = self.function_at(at), self._code[at]
        if at in self._functions or at == line or _TYPE.search(code):
            return False
        left = self._left_side(at)
        if where == start or where is None:
            # A line that assigns nothing declares the name, checks it, or passes it to be changed.
            # An item of a list only reads it.
            is_before, is_item = at < line or where is None, code.endswith(",")
            return is_before and (name in _NAME.findall(left) if left else not is_item)
        is_field = re.search(rf"{_FIELD}{name}\b", left) or name in self._fields
        return bool(is_field) and name in _NAME.findall(_READ_ON_THE_LEFT.sub("", left))

    def _left_side(self, at: int) -> str:
        """Returns what the line assigns to or changes, or ""."""
        found = _WRITE.search(self._code[at])
        return "".join(filter(None, found.groups())).strip() if found else ""

    def _parents(self, line: int) -> Iterator[int]:
        while line := self._parent[line]:
            yield line

    def _indent(self, at: int) -> int:
        return len(self._code[at]) - len(self._code[at].lstrip())

    @cached_property
    def _parent(self) -> list[int]:
        """For each line, the nearest one above that is indented less, or 0."""
        parents, open_lines = [], [0]
        for at, code in enumerate(self._code):
            is_start = bool(code.strip()) and not code.lstrip().startswith(_CONTINUES)
            while is_start and open_lines[-1] and self._indent(open_lines[-1]) >= self._indent(at):
                open_lines.pop()
            parents.append(open_lines[-1])
            open_lines += [at] * is_start
        return parents

    @cached_property
    def _functions(self) -> dict[int, str]:
        """The name of the function that starts at each such line."""
        codes = ((at, code) for at, code in enumerate(self._code) if not _TYPE.search(code))
        found = ((at, _FUNCTION.search(code)) for at, code in codes)
        names = {at: "".join(filter(None, match.groups())) for at, match in found if match}
        # A closure within a function shares its variables, and counts as a part of it.
        for at, code in enumerate(self._code):
            if _CLOSURE.search(code) and names.keys().isdisjoint([at, *self._parents(at)]):
                names[at] = ""
        return names

    @cached_property
    def _starts(self) -> defaultdict[str, list[int]]:
        """The first lines of the functions and types of each name."""
        starts = defaultdict(list)
        for at, code in enumerate(self._code):
            if name := found[1] if (found := _TYPE.search(code)) else self._functions.get(at):
                starts[name].append(at)
        return starts

    @cached_property
    def _uses(self) -> defaultdict[str, list[int]]:
        uses = defaultdict(list)
        for at in range(len(self._code)):
            for name in self.names_in([at]):
                uses[name].append(at)
        return uses

    @cached_property
    def _fields(self) -> set[str]:
        """The names that appear outside all functions, and so may be set in any of them."""
        return self.names_in(at for at in range(len(self._code)) if self.function_at(at) is None)

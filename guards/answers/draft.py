"""Splits an answer into the parts that the checks need: code, sentences and passages."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from guards.answers.review import CheckContext, Edit
from guards.answers.vocabulary import THAT, UNASSERTED, UNASSERTED_AFTER
from stores.types.evidence import Evidence

MARKER = re.compile(r"\[(e\d+)\]")
UNVERIFIED = "unverified"

_CODE = re.compile(
    r"^[ \t]*```(?P<language>[\w+-]*)[ \t]*\n(?P<block>(?s:.*?))(?:^[ \t]*```|\Z)"
    r"|(?P<ticks>`{1,3})(?!`)(?P<inline>[^\n]{1,2000}?)(?P=ticks)(?!`)",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"(?:(?<!\bca)(?<!approx)(?<!\bvs)(?<!e\.g)[.!?](?=\s|\[e)|[。！？])(?: ?\[e\d+\])*|\n"
)
# Each claim is read with its whole sentence, so a run-on is split to keep the checks quick. If a
# split separates a claim from its "not" or "if", the claim is checked as a plain statement.
LONGEST_SENTENCE = 800
_RUN_ON_PART = re.compile(rf"(?s).{{1,{LONGEST_SENTENCE}}}(?:\Z|(?<=\s))|.{{{LONGEST_SENTENCE}}}")
_CLAUSE_END = re.compile(
    r"[,;:](?=\s)|[，；：、]|\s[—–-]\s|—|\s(?=(?:but|while|whereas|although|so|aber|während|pero"
    r"|mientras|mais|но)\s)|但是?|而"
)
_OPENS_A_LIST = re.compile(rf"(?:{THAT.pattern}|none of|neither|(?<=,)) [\w`*-]+,$", re.IGNORECASE)
_TRAILER = re.compile(r"(?:[\s.!。！]|\[e\d+\])*\Z")
_SUGGESTS = (
    r"\b(?:empfehl|empfohl|sollte|würde|könnte|vorschlag|recomend|recomiend|recommand|sug[ie]+r[oei]"
    r"|conv[ie]+n[ed]|deber[ií]a|deveria|pod(?:rí|eri)a|faudrait|рекоменд|предлаг|стоит)|建议|可以|推奨"
)
# Figures in advice are targets, not measurements, so they are not checked.
_ADVICE = re.compile(
    r"\b(?:next(?: steps?| check)?\W{0,2}:|recommend|suggest(?:ion|ed)?\b(?! that)|consider\b"
    r"|propos|should\b|for example|e\.g\."
    r"|(?:i|we|you)(?:['’]d| would| could| can)\b(?! (?:see|confirm|say|tell|report|show|observe))"
    rf"|nächster schritt|(?:siguiente|próximo) pass?o)|{_SUGGESTS}|下一步"
    r"|(?:^|[:;,] |\b(?:then|or|and) )[\W\d]{0,6}(?:raise|scale|increase|lower|reduce|set|bump"
    r"|restore|revert|expect|raising|erhöhen?|setzen?|beobachten?|aument[ae]r?|sub[ae]|subir"
    r"|vigilar?|observ[ae]r?|monitorar|acompanh[ae]r?|augmente[rz]|увеличьте"
    r"|watch|wait|try|run|reply|ask|re-?check|monitor)(?= (?!of|at|from|time|is|was|in )\D)",
    re.IGNORECASE,
)
# What a setting should be changed to, as in "raise the limit to 2 GiB".
_WANTED = re.compile(
    r"(?:^|[:;,] |\b(?:then|or|and|should|could|can|would|to|consider|recommend|suggest) )\W{0,4}"
    r"(?:rais|scal|increas|lower|reduc|set(?:t)?|bump)(?:e|ing)? (?:[^\s,;]+ ){1,6}to \W{0,3}$"
    rf"|(?:{_SUGGESTS})[^,;:，；]*(?:\b(?:auf|a|para|à|до) |[到至] ?)\W{{0,3}}$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Code:
    start: int
    end: int
    text: str
    text_start: int
    # None for inline code; otherwise what follows the fence, which may be nothing.
    language: str | None


@dataclass(frozen=True)
class Draft:
    """The text of an answer, with look-ups of its code, sentences and citations by position."""

    text: str

    @cached_property
    def code(self) -> list[Code]:
        return [
            Code(*found.span(), found[part], found.start(part), found["language"])
            for found in _CODE.finditer(self.text)
            for part in ["inline" if found["ticks"] else "block"]
        ]

    @cached_property
    def cited(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(MARKER.findall(self.text)))

    def code_at(self, position: int) -> Code | None:
        index = bisect_right(self.code, position, key=lambda code: code.start)
        return self.code[index - 1] if index and position < self.code[index - 1].end else None

    def sentence_at(self, position: int) -> tuple[int, int]:
        return _part_at(self._sentence_ends, position)

    def clause_at(self, position: int) -> tuple[int, int]:
        return _part_at(self._clause_ends, position)

    def last_word_end(self, start: int, end: int) -> int:
        """Returns where a sentence's words end, before its full stop and its citations."""
        trailer = _TRAILER.search(self.text, max(start, end - 200), end)
        return trailer.start() if trailer else end

    def asserts(self, start: int, end: int) -> bool:
        """Whether the phrase is stated as a fact: not quoted, denied, asked or wished for."""
        opens, closes = self._statement_start(start), self.sentence_at(start)[1]
        return not (
            self.code_at(start)
            or UNASSERTED.search(self.text, opens, start)
            or UNASSERTED_AFTER.match(self.text, end, closes)
        )

    def line_at(self, position: int) -> str:
        return self.text[self.text.rfind("\n", 0, position) + 1 : self._line_end(position)]

    def lead_in(self, position: int, length: int = 80) -> str:
        """The last `length` characters of the sentence before `position`."""
        return self.text[max(self.sentence_at(position)[0], position - length) : position]

    def is_advice(self, position: int) -> bool:
        """Whether `position` is in advice.

        In a cited sentence, only a target value counts as advice.
        """
        is_cited = MARKER.search(self.text, *self.sentence_at(position))
        return bool((_WANTED if is_cited else _ADVICE).search(self.lead_in(position, 160)))

    def citations_at(self, position: int) -> tuple[str, ...]:
        """Returns the IDs of the evidence that is cited for the text at `position`.

        A line's citations apply from its start to the last sentence that has one.
        """
        covered = MARKER.search(self.text, self.sentence_at(position)[0], self._line_end(position))
        return tuple(dict.fromkeys(MARKER.findall(self.line_at(position)))) if covered else ()

    def evidence_at(self, position: int, context: CheckContext) -> list[Evidence]:
        """The evidence cited at `position`, or else this turn's and all that the answer cites."""
        ids = self.citations_at(position) or (*self.cited, *(item.id for item in context.recent))
        return [context.by_id[name] for name in dict.fromkeys(ids) if name in context.by_id]

    def remark(self, end: int, words: str, problem: str = "") -> Edit:
        """An edit that adds words in brackets after `end`, outside any code that it is in."""
        code = self.code_at(end - 1)
        if code is None or code.language is None:
            end = code.end if code else end
            return Edit(end, end, f" ({words})", problem)
        # A block may be pasted whole, so the remark follows it and gives the line's number.
        line = self.text.count("\n", code.text_start, end - 1) + 1
        closing = "" if self.text.endswith("```", code.text_start, code.end) else "\n```"
        return Edit(code.end, code.end, f"{closing}\n(line {line}: {words})", problem)

    def unverified(self, start: int, end: int) -> Edit:
        """An edit that marks this text as unverified, and asks the model to correct it."""
        source = ", ".join(self.citations_at(start)) or "this turn's evidence"
        return self.remark(
            end,
            UNVERIFIED,
            f"“{self.text[start:end][:120]}” does not follow from {source}. "
            "Check whose it is, of what and when. Correct it, cite what shows it, or leave it out.",
        )

    def _statement_start(self, position: int) -> int:
        """Returns where the clause begins. For a "that" clause, it is its main clause's start."""
        first, opens = self.sentence_at(position)[0], self.clause_at(position)[0]
        while opens > first and self.text[opens - 1] == ",":
            earlier = self.clause_at(opens - 1)[0]
            # The comma may also be one of a list: "I cannot say that cart, payment and …".
            is_in_a_list = _OPENS_A_LIST.search(self.text, earlier, opens)
            if not (is_in_a_list or THAT.match(self.text, opens + 1)):
                break
            opens = earlier
        return opens

    def _line_end(self, position: int) -> int:
        end = self.text.find("\n", position)
        return len(self.text) if end < 0 else end

    @cached_property
    def _sentence_ends(self) -> list[int]:
        ends = (
            found.end()
            for found in _SENTENCE_END.finditer(self.text)
            if found[0] == "\n" or not self.code_at(found.start())
        )
        sentences = pairwise([0, *ends, len(self.text)])
        parts = (part for span in sentences for part in _RUN_ON_PART.finditer(self.text, *span))
        return [0, *(part.end() for part in parts)]

    @cached_property
    def _clause_ends(self) -> list[int]:
        sentences = pairwise(self._sentence_ends)
        breaks = (
            each.end() for span in sentences for each in _CLAUSE_END.finditer(self.text, *span)
        )
        return sorted({*self._sentence_ends, *breaks})


def _part_at(ends: list[int], position: int) -> tuple[int, int]:
    """Returns the span between two of `ends` that holds `position`, or else the last one."""
    index = min(bisect_right(ends, position), len(ends) - 1)
    return ends[index - 1], ends[index]

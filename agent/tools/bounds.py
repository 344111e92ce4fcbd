"""The limits that all telemetry tools share: the window, the query's length, the result's size."""

from collections.abc import Iterable

from pydantic import ConfigDict, Field

from agent.parsing.times import parse_window
from agent.scope import Scope
from agent.tools.tool import Arguments
from agent.wording import counted, duration
from stores.errors import BadQuery, TooLarge
from stores.types.telemetry import Source, Window

MAX_RESULT_BYTES = 3000
MAX_QUERY_CHARACTERS = 4000

_ROOM_FOR_NOTE = 40


class Timed(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    start: str = Field("", description="14:05, 2h (ago) or ISO")
    end: str = ""

    def window(self, scope: Scope, source: Source, longest: float) -> Window:
        """Returns the window in whole seconds, so that a count and a sample cover the same time."""
        try:
            window = parse_window(self.start, self.end, scope)
        except ValueError as error:
            raise BadQuery(source, str(error)) from error
        if self.start and window.seconds > longest + 1:
            reason = f"a search covers at most {duration(longest)}"
            raise TooLarge(source, reason, "Give a later start or an earlier end.")
        return Window(round(max(window.start, window.end - longest)), round(window.end))


def checked_query(source: Source, query: str) -> str:
    """Returns the query without backticks, smart quotes and Grafana's interval variables."""
    if len(query) > MAX_QUERY_CHARACTERS:
        raise TooLarge(source, f"a query has at most {MAX_QUERY_CHARACTERS:,} characters")
    if query.startswith("`"):
        query = query.strip("`").removeprefix("promql").removeprefix("logql").strip()
    if '"' not in query:
        query = query.replace("“", '"').replace("”", '"')
    for variable in ("$__rate_interval", "$__interval", "$__auto"):
        query = query.replace(f"[{variable}]", "[5m]")
    return query


def fit(rows: Iterable[str]) -> str:
    """Joins the first rows that fit in one result, and says how many were cut."""
    rows = [row for row in rows if row]
    size = 0
    for count, row in enumerate(rows):
        size += len(row.encode()) + 1
        if size > MAX_RESULT_BYTES - _ROOM_FOR_NOTE:
            return "\n".join([*rows[:count], f"Cut: {counted(len(rows) - count, 'more row')}."])
    return "\n".join(rows)

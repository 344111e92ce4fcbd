"""Whether the series of a query can be added up, and what each then contributes."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import promql_parser as ast

from agent.wording import number, quantity
from stores.prometheus.promql import STRING, metric_of, nodes_of, parse_promql
from stores.types.telemetry import Series, Window

IN_THE_WINDOW = "in the window"

_RANGE = re.compile(rf"({STRING})|\[[^\]]*\]")
_COUNTING = ("rate", "increase")
_TRANSPARENT = ("sort", "sort_desc", "round", "histogram_count")


@dataclass(frozen=True, slots=True)
class Shares:
    """An amount for each series. `basis` says what the amounts are, such as "in the window"."""

    amounts: Mapping[frozenset[tuple[str, str]], float]
    unit: str
    basis: str

    @classmethod
    def of(cls, series: Sequence[Series], unit: str, basis: str, factor: float = 1) -> "Shares":
        last = {_key(each.labels): float(each.values[-1]) * factor for each in series}
        return cls({key: v for key, v in last.items() if math.isfinite(v)}, unit, basis)

    @property
    def total(self) -> float:
        return sum(self.amounts.values())

    def describe_total(self) -> str:
        return " ".join(filter(None, (quantity(self.total, self.unit), self.basis)))

    def describe(self, labels: Mapping[str, str]) -> str:
        """Returns words such as "1,200 in the window (80% of the total)"."""
        amount = self.amounts.get(_key(labels), 0)
        comparable = len(self.amounts) > 1 and self.total > 0 <= min(self.amounts.values())
        share = f"{number(100 * amount / self.total)}% of the total" if comparable else ""
        if self.basis == IN_THE_WINDOW:
            return f"{quantity(amount, self.unit)} {self.basis}" + (share and f" ({share})")
        return f"{share} {self.basis}".strip() if share else ""


def is_additive(query: str) -> bool:
    """Whether the query's series can be summed meaningfully. Ratios, for example, cannot."""
    try:
        return _adds_up(parse_promql(query))
    except (ValueError, RecursionError):
        return False


def over_whole(query: str, window: Window) -> tuple[str, float] | None:
    """Rewrites a rate query to cover the whole window, or returns None if it cannot.

    Also returns the factor that turns the result into a count.
    """
    calls = {n.func.name for n in nodes_of(parse_promql(query)) if isinstance(n, ast.Call)}
    counting = calls & {*_COUNTING}
    if len(counting) != 1 or "round" in calls:
        return None
    seconds = round(window.seconds)
    whole = _RANGE.sub(lambda found: found[1] or f"[{seconds}s]", query)
    return whole, seconds if "rate" in counting else 1


def _adds_up(node: ast.Expr, *, summed: bool = False) -> bool:
    match node:
        case ast.ParenExpr():
            return _adds_up(node.expr, summed=summed)
        case ast.AggregateExpr() if str(node.op) in ("sum", "count"):
            by_bucket = node.modifier is not None and "le" in node.modifier.labels
            return not by_bucket and (str(node.op) == "count" or _adds_up(node.expr, summed=True))
        case ast.Call() if node.func.name in _COUNTING:
            inner = node.args[0]
            is_plain = isinstance(inner, ast.MatrixSelector)
            return is_plain and not metric_of(inner.vector_selector).endswith("_bucket")
        case ast.Call() if node.func.name in _TRANSPARENT:
            return _adds_up(node.args[0], summed=summed)
        case ast.BinaryExpr() if str(node.op) == ">" and isinstance(node.rhs, ast.NumberLiteral):
            return node.rhs.val == 0 and _adds_up(node.lhs, summed=summed)
        case ast.VectorSelector():
            # A gauge counts as additive only if the query already sums it.
            return summed
    return False


def _key(labels: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset(labels.items())

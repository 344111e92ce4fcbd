"""Finds the trace ID in a pasted header, log line or link, and not the span's ID beside it."""

import re
from urllib.parse import unquote

from agent.parsing.links import URL, links_in

_ID = "([0-9a-f]{8,32})(?![0-9a-z])"
# What stands between a key and its value in headers, JSON, escaped JSON, logfmt and prose.
_IS = r"""[\\"'`\]]{0,4}\s{0,3}(?:=>|[=:\s])\s{0,3}[\\"'`\[]{0,4}"""

# Each format's groups, joined, are the ID. The most explicit formats come first.
_STATED = tuple(
    re.compile(pattern)
    for pattern in (
        # W3C traceparent.
        r"\b[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}\b",
        # X-Ray, as in X-Amzn-Trace-Id. A load balancer's own `Self` has the same form.
        r"(?<!self=)\b1-([0-9a-f]{8})-([0-9a-f]{24})\b",
        # trace_id, TraceId, X-B3-TraceId, uber-trace-id, and Serilog's @tr.
        rf"(?:trace[\s_.-]?id|@tr){_IS}{_ID}",
        # B3 in one header, and the value of uber-trace-id: the span's ID follows the trace's.
        r"\b([0-9a-f]{32}|[0-9a-f]{16})-[0-9a-f]{16}\b",
        r"\b([0-9a-f]{8,32}):[0-9a-f]{8,16}:[0-9a-f]{1,16}:[0-9a-f]{1,2}\b",
        # The pages of Jaeger and Zipkin, and Tempo's API.
        rf"/traces?/{_ID}",
    )
)
# Datadog's libraries write the low 64 bits in decimal.
_DECIMAL = re.compile(rf"\b(?:dd\.|x-datadog-)trace[_-]id{_IS}([0-9]{{1,20}})\b")
_OF_A_SPAN = re.compile(rf"(?:span|parent)[\s_.-]?(?:id)?{_IS}[0-9a-f]{{16}}\b")
# Tempo and Jaeger drop leading zeros.
_LONG = re.compile(r"\b[0-9a-f]{29,32}\b")
_SHORT = re.compile(r"\b[0-9a-f]{16}\b")


def trace_id_in(text: str) -> str:
    """Returns the first trace ID in the text, in lower case, or "".

    An ID inside a link's query is part of that query, and is not returned.
    """
    links = links_in(text)
    if linked := next((link.trace_id for link in links if link.trace_id), ""):
        return linked
    for link in links:
        text = text.replace(link.url, " ") if link.queries else text
    text = text.lower()
    decoded = unquote(text)
    if decimal := _DECIMAL.search(decoded):
        return f"{int(decimal[1]):016x}"
    for pattern in _STATED:
        ids = ("".join(found.groups()) for found in pattern.finditer(decoded))
        # All zeros is what a logger writes outside any trace.
        if stated := next((each for each in ids if each.strip("0")), ""):
            return stated
    # In a link, 16 digits are a time in microseconds.
    words = _OF_A_SPAN.sub(" ", URL.sub(" ", text))
    bare = (*_LONG.findall(decoded), *_SHORT.findall(words))
    return str(next((each for each in bare if each.strip("0")), ""))

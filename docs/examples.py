"""The examples in recognised.md.

The code recognises these things by patterns, which a manual cannot show. tests/test_docs.py checks
that the code recognises each example, and that every action and listed shortcut has one.
"""

# By convention: a metric's name, and a label with a value that means a failed request.
REQUEST_METRICS = {
    "Prometheus clients": ("http_requests_total", "code", "500"),
    "OpenTelemetry": (
        "http_server_request_duration_seconds_count",
        "http_response_status_code",
        "503",
    ),
    "Span metrics": ("traces_span_metrics_calls_total", "status_code", "STATUS_CODE_ERROR"),
    "Micrometer": ("http_server_requests_seconds_count", "outcome", "SERVER_ERROR"),
    "gRPC": ("grpc_server_handled_total", "grpc_code", "Unavailable"),
    "Your own": ("orders_processed_total", "result", "failed"),
}

ERROR_LINES = {
    "A level": ("ERROR no stock", "[crit] no stock", "E0102 no stock", "<11>no stock"),
    "A level in JSON or logfmt": ('{"level":"error"}', '{"level":50}', "level=fatal"),
    "A 5xx status": ('"GET / HTTP/1.1" 502', '{"status":500}'),
    "A crash": ("panic: nil map", "KeyError: 'vat'"),
    "Words, if there is no level or status": ("connection refused", "upload failed"),
}

# Each has its innermost frame in line 37.
STACK_TRACES = {
    "Python": 'Traceback (most recent call last):\n  File "cart.py", line 37, in add\nKeyError: 1',
    "Java": "java.lang.IllegalStateException: empty\n\tat shop.Cart.add(Cart.java:37)",
    "Go": "panic: nil map\n\ngoroutine 1 [running]:\nmain.add()\n\t/app/cart.go:37 +0x1d",
    "Node.js": "TypeError: empty\n    at add (/app/cart.js:37:5)",
    ".NET": "System.FormatException: empty\n   at Shop.Cart.Add() in /app/Cart.cs:line 37",
}

# By the action's verb.
ORDERS = {
    "rollback": ("roll payment back", "roll back payment to revision 3"),
    "restart": ("restart checkout in staging",),
    "scale": ("scale cart to 5",),
    "resources": ("set cart memory to 1Gi", "set cart cpu to 500m"),
    "evict": ("evict cart-6d5f7c-x2x9z",),
    "cordon": ("cordon node-3",),
    "uncordon": ("uncordon node-3",),
    "abort": ("abort the payment canary",),
    "rerun_job": ("rerun backup",),
    "grow_volume": ("grow data-db-0 to 20Gi",),
    "raise_autoscaler": ("raise cart's max replicas to 12",),
    "silence": ("silence this for 2h", "silence PodDown pod=web-1 for 30m"),
}

# By what you get.
SHORTCUTS = {
    "What this installation can do": ("help",),
    "A summary of the incident": ("summary", "catch me up"),
    "A draft postmortem": ("postmortem",),
    "A file of the thread's alerts": ("alerts",),
    "A chart. PromQL works too": ("graph checkout's p99 since 14:00",),
    "One mention when it is over, or after 4 hours": ("tell me when it recovers", "stop watching"),
    "The commits and authors of a release": ("which commits?", "who deployed payment?"),
    "The section of your runbooks that fits": ("runbook", "runbook for DiskFull"),
    "The cause is remembered, or corrected": ("that's right", "that's wrong"),
    "This thread, or what it recalled, is forgotten": ("forget this", "forget the hint"),
}

FOLLOW_UPS = ("who is affected?", "since when?", "why do you think so?", "how do I fix this?")

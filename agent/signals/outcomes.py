"""The labels that say how a request ended, which route it took, and whether it was incoming.

Label names are compared in lower case and without separators, so that any spelling is found.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

_OUTCOME_LABEL = re.compile(
    r"(exported)?(http|grpc|rpc|rpcgrpc|envoy|otel)?(response|resp|return)?"
    r"(status|code|statuscode|outcome|result|classification)(class|group|family)?"
)
# These may mean anything, as `cache_status` does, so they are used only if there is no clearer
# label.
_POSSIBLE_OUTCOME_LABEL = re.compile(r".*(status|state|outcome|result|code)")
_FAILED_WORDS = (
    "(?i:(status_code_|server_|internal_)?error|[a-z_]*fail(ed|ure)?|exception|time(d_?)?out)"
)
_SUCCEEDED_WORDS = (
    "(?i:(status_code_)?(ok|unset)|succe(ss(ful)?|eded)|completed|client_error|no_?error)"
)
# A switch of protocols and "not modified" are as good as a 200.
_SUCCEEDED_CODES = "[12]..|304"
_ANY_WORD = f"{_SUCCEEDED_WORDS}|{_FAILED_WORDS}"
# Go writes DeadlineExceeded, Java and Python DEADLINE_EXCEEDED, and some the number.
_GRPC_FAILED_WORDS = "deadline_?exceeded|resource_?exhausted|internal|unavailable|data_?loss"
_GRPC_FAILED = f"2|4|8|13|14|15|(?i:unknown|{_GRPC_FAILED_WORDS})"
_GRPC_REJECTED = "3|5|7|16|(?i:invalid_?argument|not_?found|permission_?denied|unauthenticated)"
# Labels that hold a yes or a no, with the answer that means a failure.
_FLAGS = {"success": "false", "successful": "false", "error": "true", "failed": "true"}
# Values of OpenTelemetry's `error.type` that mean a server failure. The label is also set for
# client errors.
_ERROR_TYPE = "5..|_OTHER|(?i:.*(error|exception|timeout))"
# Labels that differ between a success and a failure, without saying which is which.
_FAILURE_DETAILS = ("error", "errortype", "exception", "responseflags", "source")

# The label values that mark an outgoing call.
_OUTGOING = {
    "spankind": "SPAN_KIND_(CLIENT|INTERNAL|PRODUCER)",
    "direction": "out(bound|going)?|egress",
}
_CALLEE_LABELS = ("peerservice", "clientname", "dependency", "targetservice", "remoteservice")

# In order of preference.
_ROUTE_LABELS = (
    *("httproute", "route", "handler", "uri", "path", "view", "url", "exportedendpoint"),
    *("httptarget", "spanname", "grpcmethod", "rpcmethod", "controller", "endpoint"),
)
_CHECK = r"(metrics|prometheus|health([-_]?check|z)?|readyz?|readiness|livez|liveness|ping)"
_CHECK_PATH = rf"(GET |HEAD )?(/(-|q|api|internal))?/_?({_CHECK}|actuator)"
_CHECK_PATHS = rf"{_CHECK_PATH}/?|(GET )?(/q)?/(health|actuator)/[\w/*{{}}-]+"
_CHECK_NAMES = rf"([\w.-]+[-.:/])?{_CHECK}|grpc\.health\.v1\.Health(/\w+)?"


@dataclass(frozen=True, slots=True)
class OutcomeLabel:
    """A label that says how a request ended. The other text fields are regexes for its values."""

    name: str
    failed: str
    # Client errors: 4xx, or the gRPC equivalents. Empty if the label does not distinguish them.
    rejected: str = ""
    # Values that prove it to be an outcome label: status codes, and words for success or failure.
    coded: str = ""
    worded: str = ""
    # Whether it counts only where the other labels are absent.
    fallback: bool = False
    # Empty for a true/false label.
    succeeded: str = ""

    @property
    def known(self) -> str:
        return "|".join(filter(None, (self.succeeded, self.failed, self.rejected)))

    @property
    def recognised(self) -> str:
        return "|".join(filter(None, (self.coded, self.worded)))


def outcome_labels(metric: str, labels: Collection[str]) -> list[OutcomeLabel]:
    """Returns those of a metric's labels that may say how its requests ended."""
    found = [_outcome(metric, name) for name in labels if _OUTCOME_LABEL.fullmatch(bare(name))]
    flags = [
        OutcomeLabel(name, f"(?i:{_FLAGS[bare(name)]})", worded="(?i:true|false)")
        for name in labels
        if bare(name) in _FLAGS
    ]
    # If `error.type` is the only outcome label, a series without it counts successes.
    types = [
        OutcomeLabel(name, _ERROR_TYPE, worded=".+" if found else ".*", fallback=True)
        for name in labels
        if bare(name) == "errortype"
    ]
    possible = (name for name in labels if _POSSIBLE_OUTCOME_LABEL.fullmatch(bare(name)))
    return [*found, *types] or flags or [_possible_outcome(metric, name) for name in possible]


def is_sure_outcome(label: str) -> bool:
    """Whether the label's name alone shows that it holds request outcomes."""
    name = bare(label)
    return bool(_OUTCOME_LABEL.fullmatch(name)) or name in (*_FLAGS, "errortype")


def outcome_values(label: str) -> str:
    """Returns a regex for the values that prove `label` to hold outcomes, or "" if none can."""
    if bare(label) == "errortype":
        return ".+"
    return "".join(each.recognised for each in outcome_labels("", [label]))


def varying_with_outcome(metric: str, labels: Collection[str]) -> list[str]:
    """Returns the labels that may differ between an endpoint's failed and successful requests."""
    outcomes = {each.name for each in outcome_labels(metric, labels)}
    return [name for name in labels if name in outcomes or bare(name) in _FAILURE_DETAILS]


def outgoing_patterns(labels: Collection[str]) -> dict[str, str]:
    """Returns, for each label that can mark an outgoing call, a regex for the values that do."""
    kinds = {name: _OUTGOING[bare(name)] for name in labels if bare(name) in _OUTGOING}
    # A server span may name its peer too, so prefer the span kind where there is one.
    return kinds or {name: ".+" for name in labels if bare(name) in _CALLEE_LABELS}


def route_labels(labels: Collection[str]) -> list[str]:
    """Returns those of `labels` that may name a route, in order of preference."""
    found = (name for name in labels if bare(name) in _ROUTE_LABELS)
    return sorted(found, key=lambda name: _ROUTE_LABELS.index(bare(name)))


def route_values(label: str) -> str:
    """Returns a regex for the label's values that are routes. `endpoint` may hold a port name."""
    return ".*[/.].*" if label == "endpoint" else ".+"


def health_check_values(label: str) -> str:
    """A pattern for the values of `label` that mean a scrape or a health check, or ""."""
    if bare(label) in ("grpcservice", "rpcservice"):
        return r"grpc\.health\.v1\.Health"
    if bare(label) in ("view", "handler", "controller", "spanname", "exportedendpoint"):
        # These hold a function's name as often as a path.
        return f"(?i:{_CHECK_PATHS}|{_CHECK_NAMES})"
    return f"(?i:{_CHECK_PATHS})" if bare(label) in _ROUTE_LABELS else ""


def bare(label: str) -> str:
    """Returns a label name in lower case, without dots and underscores."""
    return re.sub("[._]", "", label.lower())


def _possible_outcome(metric: str, label: str) -> OutcomeLabel:
    if not bare(label).endswith("code"):
        return _outcome(metric, label)
    # The numbers in a label such as `country_code` are not statuses, so only words count.
    return OutcomeLabel(label, _FAILED_WORDS, worded=_ANY_WORD, succeeded=_SUCCEEDED_WORDS)


def _outcome(metric: str, label: str) -> OutcomeLabel:
    name = bare(label)
    if "rpc" in name:
        return OutcomeLabel(label, _GRPC_FAILED, _GRPC_REJECTED, ".+", succeeded="0|(?i:ok)")
    succeeded = f"{_SUCCEEDED_CODES}|{_SUCCEEDED_WORDS}"
    if name.endswith(("class", "group", "family")):
        failed, coded = f"5|5..|{_FAILED_WORDS}", r"[1-5]([0-9xX]{2})?"
        return OutcomeLabel(label, failed, "4|4..", coded, _ANY_WORD, succeeded=f"[12]|{succeeded}")
    failed, rejected, coded = "5..", "4..", "[1-5][0-9xX]{2}"
    if "http" in name or name.endswith("responsecode"):
        return OutcomeLabel(label, failed, rejected, coded, succeeded=_SUCCEEDED_CODES)
    if "rpc" in metric:
        failed, rejected = f"{failed}|{_GRPC_FAILED}", f"{rejected}|{_GRPC_REJECTED}"
        coded += f"|0|OK|{_GRPC_FAILED}|{_GRPC_REJECTED}"
        succeeded += "|0"
    elif "http" not in metric:
        failed += f"|(?i:{_GRPC_FAILED_WORDS})"
    failed += f"|{_FAILED_WORDS}"
    return OutcomeLabel(label, failed, rejected, coded, _ANY_WORD, succeeded=succeeded)

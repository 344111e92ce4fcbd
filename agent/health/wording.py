"""Puts into words why no all-clear can be given."""

from agent.health.proof import Vital
from agent.wording import code, excerpt, plain, rough


def doubt_phrase(doubt: Vital, name: str) -> str:
    """Returns a clause in Markdown, such as "cart's error rate is 40%". `name` is plain text."""
    whose = f"{plain(name)}'s " if name else "the "
    match doubt.state:
        case "firing" | "pending":
            about = f" for {plain(name)}" if name else ""
            return f"the alert {code(excerpt(doubt.label, 80))} is {doubt.state}{about}"
        case "abnormal" if doubt.value is not None:
            verb = "are at" if doubt.label.partition(" of ")[0].endswith("s") else "is"
            return f"{whose}{plain(doubt.label)} {verb} {rough(doubt.value, doubt.unit)}"
        case "abnormal":
            return f"{plain(name)} is not healthy ({plain(doubt.label)})"
        case "stale":
            about = f"for {plain(name)} ({plain(doubt.label)})" if name else f"in the {doubt.label}"
            return f"there is no fresh data {about}"
        case "silent":
            return f"no requests are reaching {plain(name)}"
        case "new":
            return f"I have no earlier data on {plain(name)}"
        case "unseen":
            return f"nothing shows me whether {whose if name else ''}requests fail"
    return f"I could not read {plain(doubt.label)}"

"""Lists the errors in a pasted log, when there is no model."""

from agent.detect.log_events import events_of
from agent.detect.log_patterns import Group, gist, group_lines
from agent.parsing.snippets import UNREAD, has_attachment, quoted_lines
from agent.wording import code, counted, excerpt
from stores.types.telemetry import LogLine

_SHOWN = 3
_WIDTH = 300


def quotes_a_log(text: str) -> bool:
    """Whether the question has an attached file, or errors in a code block."""
    return has_attachment(text) or bool(_errors(text))


def answer_log(text: str) -> str:
    """Returns Markdown on the errors in the quoted log."""
    lines, errors = quoted_lines(text), _errors(text)
    if not lines and UNREAD in text:
        return "I cannot say what the file shows. Paste its text, or ask about a service."
    read = counted(len(lines), "line")
    if not errors:
        return f"I found no error in the {read} that you gave me. I did not check any service."
    rows = [
        f"- {len(group.errors):,}× {code(excerpt(gist(group.example.text, _WIDTH), _WIDTH))}"
        for group in errors[:_SHOWN]
    ]
    rest = [f"- {counted(len(errors) - _SHOWN, 'more kind')}"] if errors[_SHOWN:] else []
    return "\n".join([f"**The errors in the {read} that you gave me:**\n", *rows, *rest])


def _errors(text: str) -> list[Group]:
    # The lines' times are unknown. Giving all the same time keeps their order and their stack
    # traces.
    events = events_of(LogLine(0, line, {}) for line in quoted_lines(text))
    return [group for group in group_lines(events) if group.errors]

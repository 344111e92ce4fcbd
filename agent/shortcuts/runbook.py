"""Shows the part of a runbook that fits the thread, or the words given."""

from dataclasses import replace

from agent.alerts import Alert
from agent.experience import runbook_for
from agent.runbooks import Part
from agent.shortcuts.shortcut import Shortcut, say, words
from agent.state import State, incident_of
from agent.turn import Turn

_request = words(r"(show (me )?)?(the )?runbook( (for|on|about) (?P<topic>.+))?")


async def _runbook(state: State, turn: Turn) -> State:
    request = _request(turn.question.text)
    if request and (topic := request["topic"]):
        question = replace(
            turn.question, text=topic, about="", alert=Alert(name=topic, started_at=0)
        )
        part = await runbook_for(None, replace(turn, question=question))
    elif saved := state.get("runbook"):
        part = Part.model_validate(saved)
    else:
        part = await runbook_for(incident_of(state), turn)
    if part is None:
        return say("No runbook fits. Try `runbook for` and an alert, a service or an error.")
    return say(f"**Runbook:** {part.name}", "", part.text)


async def _no_folder(_: State, __: Turn) -> State:
    return say("I have no runbooks. An operator can set `runbooks.folder` in oncall.toml.")


SHORTCUTS = (
    Shortcut(
        "`runbook`, or `runbook for` an alert or a service, shows the part that fits.",
        _request,
        _runbook,
        lambda kit: kit.runbooks,
    ),
    Shortcut("", _request, _no_folder),
)

"""The "Show work" button: a turn's queries, its path through the graph, time and tokens."""

from agent.events import Prose, Work
from agent.wording import code, duration, excerpt
from bot.slack.blocks import Block, Message, button, notice, prose_message
from bot.slack.place import Place
from bot.wiring import Core

SHOW_WORK_ACTION = "show_work"


def show_work_button(place: Place, turn: str) -> Block:
    return button("Show work", SHOW_WORK_ACTION, f"{place.root_ts} {turn}")


async def work_message(core: Core, place: Place, turn: str) -> Message:
    entries = await core.kit.journal.read(place.thread_id, ["work"], turn=turn)
    if not entries:
        return notice("That turn is still running, was stopped, or has expired.")
    return prose_message(_described(Work.model_validate(entries[0].data)), core.links)


def _described(work: Work) -> Prose:
    path = " → ".join(code(step.node) for step in work.steps)
    seconds = sum(step.seconds for step in work.steps)
    lines = [
        f"**Path:** {path}",
        f"**Took** {duration(seconds)} and {work.tokens:,} tokens. The check: {work.rubric}.",
        "",
        *(
            f"- {read.query.source}, {read.status}: {code(excerpt(read.query.text, 300))} [{name}]"
            for name, read in work.reads.items()
        ),
    ]
    if not work.reads:
        lines.append("It made no query.")
    evidence = {name: read.query for name, read in work.reads.items()}
    return Prose(text="\n".join(lines), evidence=evidence)

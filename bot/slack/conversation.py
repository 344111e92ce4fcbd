"""Handles a thread's lane: records its messages, and answers its questions."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from zoneinfo import ZoneInfo

import structlog

from agent.api import Question
from agent.incidents.alerts import Alert
from agent.wording import code
from bot.alerts.opening import OPENING, Opening
from bot.metrics import Metrics
from bot.slack.api import SlackRefused, read_thread, with_retries
from bot.slack.audience import may_recall
from bot.slack.blocks import notice
from bot.slack.inbound import Inbound
from bot.slack.place import Place
from bot.slack.snippets import read_snippets
from bot.slack.triage import Triage, journal_entry
from bot.slack.turn_view import TurnView
from bot.slack.workspace import Workspace
from bot.wiring import Core
from bot.worker import STOP, Handler
from stores.db.inbox import Batch
from stores.db.journal import Entry

log = structlog.get_logger()

BARE_MENTION = "What is wrong?"
LONGEST_SUBJECT = 2000
STORM = "Many alerts are firing, and I now use the model only when you mention me"

# The words for the node at which a turn failed. With no node left, the answer was ready.
_STEPS = {
    "sweep": "sweeping the telemetry",
    "agent": "asking the model",
    "force_answer": "asking the model",
    "tools": "running the model's queries",
    "direct": "writing the answer",
    "rubric": "checking the answer",
    "": "posting the answer",
}
_FIRST_STEP = "reading the message"


class Conversation:
    def __init__(self, core: Core, slack: Workspace, metrics: Metrics) -> None:
        self._core = core
        self._slack = slack
        self._metrics = metrics
        self.handler = Handler(
            self._handle, self._give_up, core.settings.oncall.threads_at_once, urgent="message"
        )

    async def _handle(self, batch: Batch, stop: asyncio.Event) -> None:
        try:
            await self._converse(batch, stop)
        except SlackRefused as refusal:
            # An archived channel, or one that we were removed from. There is nobody to tell.
            log.error("Slack refused a post", error=refusal.code)
            await self._core.threads.touch(batch.name)

    async def _converse(self, batch: Batch, stop: asyncio.Event) -> None:
        core = self._core
        before = await core.threads.get(batch.name)
        for item in batch.items:
            if item.kind == OPENING:
                await self._investigate(batch.name, Opening.model_validate(item.payload), stop)
                before = replace(before, last_ts=before.last_ts or Place.of(batch.name).root_ts)
        triage = Triage(core, self._slack, before, again=batch.attempts > 1)
        for message in _messages(batch):
            await triage.take(message)
        joining = None if before.last_asker else triage.first_question
        so_far, files = await self._thread_so_far(joining) if joining else ([], [])
        await core.agent.hear(batch.name, *so_far, *_notes(batch), *triage.entries)
        for together in self._turns(triage, before.last_ts):
            if not stop.is_set():
                question = await self._question(batch.name, together, so_far)
                files += (file for message in together for file in message.files)
                if files and not core.agent.is_shortcut(question.text):
                    question, files = await self._with_files(question, files), []
                await TurnView(core, self._slack, self._metrics, question).run(stop)
        # Save the thread and finish the batch in one transaction. A batch retried against the
        # updated thread would be triaged differently.
        await core.threads.save(triage.thread, core.inbox.finishing(batch))

    async def _investigate(self, thread: str, opening: Opening, stop: asyncio.Event) -> None:
        core, place = self._core, Place.of(thread)
        await core.agent.hear(thread, opening.entry(place))
        question = Question(
            thread=thread,
            turn=OPENING,
            text=BARE_MENTION,
            asker=OPENING,
            zone=core.settings.oncall.timezone,
            no_model="" if opening.may_use_model else STORM,
        )
        await TurnView(core, self._slack, self._metrics, await self._with_context(question)).run(
            stop
        )

    async def _thread_so_far(self, first: Inbound) -> tuple[list[Entry], list[dict[str, str]]]:
        """Returns what was said before the first question, and the files that were attached."""
        if first.ts == first.root_ts:
            return [], []
        client, us = self._slack.client, self._slack.us
        try:
            found = await with_retries(lambda: read_thread(client, first.channel, first.root_ts))
        except SlackRefused as refusal:
            text = f"The messages before this question could not be read ({refusal.code})."
            return [Entry("unread", "note", text)], []
        messages = (
            Inbound.read(each, first.channel, us) for each in found if each["ts"] < first.ts
        )
        earlier = [message for message in messages if message]
        return list(map(journal_entry, earlier)), [file for each in earlier for file in each.files]

    async def _with_files(self, question: Question, files: Sequence[Mapping[str, str]]) -> Question:
        """Adds the files' text to the question, and says in the thread what was not read."""
        size = self._core.settings.oncall.question_size
        snippets = await read_snippets(self._slack.client, files, size)
        lines = [
            f"I did not read {code(each.name)}: {each.unread}."
            if each.unread
            else f"I read only the start and the end of {code(each.name)}."
            for each in snippets
            if each.unread or each.is_cut
        ]
        if lines:
            said = notice("\n".join([*lines, "Paste the part that matters as text."]))
            await self._slack.poster.post(Place.of(question.thread), f"{question.turn}:files", said)
        quoted = dict.fromkeys(each.quoted for each in snippets)
        return replace(question, text="\n".join([question.text, *quoted]))

    def _turns(self, triage: Triage, last_ts: str) -> Iterator[list[Inbound]]:
        """Groups the questions into turns. Questions that waited together share one.

        A shortcut, a stated cause and an edited older message each get their own turn. The edited
        one may have had its turn already, which is then replayed.
        """
        together: list[Inbound] = []
        size = self._core.settings.oncall.question_size
        for question in triage.questions:
            alone = question.ts <= last_ts or self._core.agent.is_shortcut(question.text)
            alone |= question.ts in triage.causes
            if together and (alone or sum(len(each.text) for each in [*together, question]) > size):
                yield together
                together = []
            if alone:
                yield [question]
            else:
                together.append(question)
        if together:
            yield together

    async def _question(
        self, thread: str, together: Sequence[Inbound], so_far: Sequence[Entry]
    ) -> Question:
        last = together[-1]
        asker, zone = await self._asker(last)
        question = Question(
            thread=thread,
            turn=together[0].ts,
            text="\n".join(each.text or BARE_MENTION for each in together),
            asker=asker,
            user=last.user,
            zone=zone,
            refers_to=last.refers_to,
        )
        return await self._with_context(question, so_far)

    async def _with_context(self, question: Question, so_far: Sequence[Entry] = ()) -> Question:
        """The question with its thread's subject and alert, and its channel's namespace."""
        channel = Place.of(question.thread).channel
        alerts = await self._core.deps.journal.read(question.thread, ["alert"])
        subject = next(iter([*alerts, *so_far]), None)
        return replace(
            question,
            about=subject.text[:LONGEST_SUBJECT] if subject else "",
            namespace=self._core.config.channel(channel).namespace,
            alert=_alert(alerts[0]) if alerts else None,
            may_recall=partial(may_recall, self._slack, self._core.config, channel),
            people=self._slack.directory.names,
        )

    async def _asker(self, message: Inbound) -> tuple[str, ZoneInfo]:
        default = self._core.settings.oncall.timezone
        if message.from_bot:
            return message.user, default
        person = await self._slack.directory.person(message.user)
        return person.name, person.zone or default

    async def _give_up(self, batch: Batch) -> None:
        self._metrics.set_aside.inc()
        await self._core.threads.touch(batch.name)
        messages, access = _messages(batch), self._slack.access
        alerted = any(item.kind == OPENING for item in batch.items)
        if not alerted and all([await access.refusal(each) for each in messages]):
            return
        turn, node = await self._core.agent.progress_of(batch.name)
        begun = (alerted and turn == OPENING) or any(each.ts == turn for each in messages)
        step = _STEPS.get(node, _FIRST_STEP) if begun else _FIRST_STEP
        text = (
            f"I kept failing while {step}, so I gave up. This is a bug in the bot, and my "
            "log has the details. The thread still works: ask again, perhaps in other words."
        )
        key = f"{batch.items[0].key}:set-aside"
        await self._slack.poster.post(Place.of(batch.name), key, notice(text))


def _messages(batch: Batch) -> list[Inbound]:
    """The batch's messages in the order they were written, which may not be that of delivery."""
    found = [Inbound(**item.payload) for item in batch.items if item.kind in ("message", STOP)]
    return sorted(found, key=lambda message: message.ts)


def _alert(entry: Entry) -> Alert:
    """The entry's alert. For another bot's message in the thread, only the time is known."""
    return Alert.model_validate(entry.data or {"name": "", "started_at": entry.at})


def _notes(batch: Batch) -> list[Entry]:
    notes = (item for item in batch.items if item.kind == "note")
    return [Entry(item.key, "note", item.payload["text"]) for item in notes]

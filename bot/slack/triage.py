"""Decides, message by message, what in a thread is a question for the bot."""

from dataclasses import dataclass, field, replace

from agent.incidents.verdicts import REPLY_SECONDS, disputes
from agent.parsing.statements import stated_cause, states_something
from agent.shortcuts.verdicts import is_wrong
from agent.wording import counted
from bot.slack.blocks import notice
from bot.slack.inbound import Command, Inbound
from bot.slack.place import Place
from bot.slack.workspace import Workspace
from bot.wiring import Core
from stores.db.counters import Counter
from stores.db.journal import Entry, Kind
from stores.db.threads import Thread
from stores.types.telemetry import HOUR, MINUTE

_CONFIRMATIONS: dict[Command, str] = {
    "stop": "Stopped. Ask again whenever you like.",
    "mute": "Muted: in this thread I now answer only when mentioned. `unmute` undoes that.",
    "unmute": "Unmuted: you can follow up on my answers without mentioning me.",
}


def journal_entry(message: Inbound, kind: Kind | None = None) -> Entry:
    """The message as a journal entry. What other bots post is recorded as an alert."""
    kind = kind or ("alert" if message.from_bot else "talk")
    notification = message.notification if kind == "alert" else None
    data = notification.lead.model_dump() if notification else {}
    data |= {"refers_to": message.refers_to} if message.refers_to else {}
    key, at = f"{kind}:{message.ts}", float(message.ts)
    return Entry(key, kind, message.text, message.user, data=data, at=at)


@dataclass(slots=True)
class Triage:
    """Sorts one batch's messages, in order, into questions, commands and context.

    `thread` is updated here, and saved only when the batch is done.
    """

    core: Core
    slack: Workspace
    thread: Thread
    # Whether the batch is a retry, and so has already counted against its askers' limits.
    again: bool
    # The first that was accepted, even if a "stop" has since taken it out of `questions`.
    first_question: Inbound | None = None
    questions: list[Inbound] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    # The timestamps of messages that may state the real cause. Each gets its own turn.
    causes: set[str] = field(default_factory=set)

    async def take(self, message: Inbound) -> None:
        if not await self._is_for_us(message):
            await self._record(message)
        elif refusal := await self.slack.access.refusal(message):
            if message.mentions_us and not message.from_bot:
                await self._refuse(message, refusal)
            return
        elif message.command:
            await self._run_command(message, message.command)
        elif limit := await self._over_limit(message):
            await self._reply(message, limit)
        elif not await self._is_double_click(message):
            if stated_cause(message.text) or await self._answers_us(message):
                self.causes.add(message.ts)
            self._accept(message)
        if self.thread.last_ts or message.mentions_us:
            self.thread = replace(self.thread, last_ts=max(self.thread.last_ts, message.ts))

    async def _is_for_us(self, message: Inbound) -> bool:
        thread = self.thread
        if message.mentions_us or (message.command and thread.last_ts):
            return True
        if message.from_bot or message.mentions_others:
            return False
        return await self._answers_us(message) or (
            message.user == thread.last_asker
            and not thread.muted
            and message.has_question_mark
            and await self.slack.posts.any_between(thread.id, thread.last_ts, message.ts)
        )

    async def _answers_us(self, message: Inbound) -> bool:
        """Whether it answers "What was it really?", at once or after other messages."""
        at = float(message.ts)
        own = [each for each in await self._asked_before(message) if each.author == message.user]
        if own and is_wrong(own[-1].text) and at - own[-1].at < REPLY_SECONDS:
            return True
        if not (any(is_wrong(each.text) for each in own) and states_something(message.text)):
            return False
        # A "wrong" in this batch has not had its turn yet.
        if any(is_wrong(each.text) for each in own if each in self.entries):
            return True
        # On a retry, ignore the verdict that this same message already created.
        verdicts = (await self.core.deps.timelines.of(self.thread.id)).verdicts
        earlier = [each for each in verdicts if not each.key.startswith(message.ts)]
        return any(each.user == message.user for each in disputes(earlier, at))

    async def _is_double_click(self, message: Inbound) -> bool:
        """Whether it repeats a click with nothing said to the bot between the two."""
        if not (message.refers_to and (asked := await self._asked_before(message))):
            return False
        last, click = asked[-1], journal_entry(message, "question")
        is_same = (last.author, last.text, last.data) == (click.author, click.text, click.data)
        return is_same and click.at - last.at < MINUTE

    async def _asked_before(self, message: Inbound) -> list[Entry]:
        asked = [*await self.core.deps.journal.read(self.thread.id, ["question"]), *self.entries]
        return [e for e in asked if e.kind == "question" and e.at < float(message.ts)]

    async def _record(self, message: Inbound) -> None:
        """Keeps a message that is not for the bot as context, if the bot is in the thread."""
        access = self.slack.access
        if self.thread.last_ts and not await access.channel_refusal(message.channel):
            self.entries.append(journal_entry(message))

    async def _run_command(self, message: Inbound, command: Command) -> None:
        if command == "stop":
            self.questions.clear()
        else:
            self.thread = replace(self.thread, muted=command == "mute")
        await self._reply(message, _CONFIRMATIONS[command])

    async def _over_limit(self, message: Inbound) -> str | None:
        settings = self.core.settings.oncall
        if len(message.text) > settings.question_size:
            return (
                f"That has {len(message.text):,} characters, and I take at most "
                f"{settings.question_size:,}. Please ask again with only the part that matters."
            )
        if not self.core.agent.is_free(message.text) and await self._out_of_turns(message):
            return (
                f"You have reached your limit of {counted(settings.turns_per_hour, 'question')} "
                "an hour (`ONCALL_TURNS_PER_HOUR`). It resets when the next hour starts."
            )
        return None

    async def _out_of_turns(self, message: Inbound) -> bool:
        if self.again:
            # On a retry the count includes later questions, so repeat the first attempt's decision.
            return await self.slack.posts.begun(self.thread.id, _reply_key(message))
        turns = Counter(self.core.database, "turns", HOUR)
        return await turns.add(1, message.user) > self.core.settings.oncall.turns_per_hour

    def _accept(self, message: Inbound) -> None:
        self.first_question = self.first_question or message
        self.questions.append(message)
        self.entries.append(journal_entry(message, "question"))
        self.thread = replace(self.thread, last_asker=message.user)
        if not message.mentions_us:
            self.slack.background.start(
                self.slack.poster.react(message.channel, message.ts, "eyes")
            )

    async def _reply(self, message: Inbound, text: str) -> None:
        await self.slack.poster.post(Place.of(self.thread.id), _reply_key(message), notice(text))

    async def _refuse(self, message: Inbound, why: str) -> None:
        place = Place.of(self.thread.id)
        if message.ts == message.root_ts:
            # Slack does not show a private reply in a thread that has no replies yet.
            place = replace(place, root_ts="")
        await self.slack.poster.post_ephemeral(place, message.user, notice(why))


def _reply_key(message: Inbound) -> str:
    return f"{message.ts}:reply"

"""The progress message of a turn: edited in place, and deleted at the end.

It is not a Slack stream, because those close after about five minutes.
"""

import asyncio

from bot.slack.blocks import Message, button, buttons, context
from bot.slack.mrkdwn import escape
from bot.slack.place import Place
from bot.slack.poster import Poster

STOP_ACTION = "stop"

# A quicker turn needs no such message, and Slack allows only about one post a second.
QUIET_SECONDS = 0.4


class ProgressMessage:
    def __init__(self, poster: Poster, place: Place, turn: str) -> None:
        self._poster = poster
        self._place = place
        self._key = f"{turn}:progress"
        self._ended = asyncio.Event()
        self.text = "Looking"

    def end(self) -> None:
        self._ended.set()

    async def show(self) -> None:
        """Updates the message until `end` is called. Do not cancel it: a post may be in flight."""
        ts = shown = ""
        while not await self._ends_within(QUIET_SECONDS):
            text = self.text
            if not ts:
                ts, shown = (
                    await self._poster.post_progress(self._place, self._key, self._message(text)),
                    text,
                )
            elif text != shown and await self._poster.update_progress(
                self._place, ts, self._message(text)
            ):
                shown = text
        # Delete even if this run posted nothing, since an earlier, killed run may have.
        await self._poster.delete(self._place, self._key)

    async def _ends_within(self, seconds: float) -> bool:
        try:
            await asyncio.wait_for(self._ended.wait(), seconds)
        except TimeoutError:
            return False
        return True

    def _message(self, doing: str) -> Message:
        text = escape(f"{doing}…")
        stop = button("Stop", STOP_ACTION, self._place.root_ts)
        return Message(text, [context(f":hourglass_flowing_sand: {text}"), buttons(stop)])

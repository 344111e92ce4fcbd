"""One Slack thread about a site, with the real Bolt app and the worker behind its cards."""

from contextlib import asynccontextmanager

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from agent.incidents.timeline import Timelines
from bot.config.file import Config
from bot.render.links import Links
from bot.slack.approvals import Approvals
from bot.slack.approvers import Approvers
from bot.slack.cards import Cards
from bot.slack.directory import Directory, Identity
from bot.slack.place import Place
from bot.slack.poster import Poster
from bot.worker import Worker
from lab.slack import APPROVER, BOT, TEAM
from lab.slack.workspace import BOT_ID
from lab.tasks import background, until
from stores.db.inbox import Inbox
from stores.db.journal import Journal
from stores.db.posts import Posts
from stores.db.threads import thread_lane


class Desk:
    def __init__(self, site, slack, client):
        self.site, self.slack, self.client = site, slack, client
        self.root = slack.say("web is down")
        self.thread = Place(TEAM, self.root.channel, self.root.ts).thread_id
        self.inbox = Inbox(site.database)
        posts = Posts(site.database)
        self.poster = Poster(client, posts, BOT_ID)
        links = Links(pages={"prometheus": "http://prometheus.test"})
        timelines = Timelines(Journal(site.database), site.ledger)
        self.cards = Cards(site.ledger, timelines, self.inbox, self.poster, posts, links)

    @asynccontextmanager
    async def running(self, **config):
        directory = Directory(self.client, Identity(BOT, BOT_ID, TEAM, "", ""))
        approvers = Approvers(self.site.policy, self.client, directory)
        approvals = Approvals(
            self.site.actions, {}, self.inbox, self.cards, self.poster, approvers, Config(**config)
        )
        app = AsyncApp(client=self.client, process_before_response=True)
        approvals.register(app)
        socket = AsyncSocketModeHandler(app, self.slack.env["SLACK_APP_TOKEN"])
        worker = Worker(self.inbox, {"action": approvals.handler})
        await socket.connect_async()
        await self.slack.connected()
        try:
            async with background(worker.run()):
                yield
        finally:
            await worker.drain(5)
            await socket.close_async()

    async def card(self, action, reason=None, **given):
        proposal = await self.site.propose(action, thread=self.thread, **given)
        if reason:
            await self.site.actions.proposer.explain(proposal.id, reason)
        await self.cards.post(proposal.id)
        return self.slack.replies(self.root)[-1]

    async def whispers(self, count):
        async def sent():
            found = [each for each in self.slack.thread(self.root) if each.only_for]
            return found if len(found) >= count else None

        return await until(sent, f"{count} private replies")

    async def click(self, card, button="Approve", **options):
        """Returns the private reply."""
        earlier = sum(bool(each.only_for) for each in self.slack.thread(self.root))
        self.slack.click(card, button, **options)
        reply = (await self.whispers(earlier + 1))[-1]
        assert reply.only_for == options.get("user", APPROVER)
        return reply.visible

    async def notes(self):
        batch = await self.inbox.take(thread_lane(self.thread))
        return [item.payload["text"] for item in batch.items if item.kind == "note"]

"""Actions through the real `oncall serve`, which is killed with SIGKILL on the way."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from agent.actions import Status
from bot.slack.place import Place
from lab.servers.remote_write import Samples
from lab.slack import APPROVERS_GROUP, TEAM
from lab.tasks import until
from stores.db.journal import Journal
from stores.kubernetes import Kind
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity
from tests.agent.actions.desk import Desk
from tests.agent.actions.gate import BODY, is_write
from tests.agent.actions.site import image_of
from tests.forked import ForkedBot

# Each step has a Deployment of its name, and is in this state when the bot dies.
STEPS = {
    "announcing": Status.UNKNOWN,
    "editing": Status.APPLIED,
    "measuring": Status.MEASURING,
    "identifying": Status.PENDING,
    "rechecking": Status.CLAIMED,
    "unsent": Status.WRITING,
    "in-flight": Status.WRITING,
    "unanswered": Status.WRITING,
    "recording": Status.WRITING,
    "following": Status.APPLIED,
}
FOREVER = 3600
# The servers are shared, so other tests' trouble may rightly withhold the all-clear.
RECOVERED = ["Recovered.", "That symptom is gone"]


def serving(site, slack, prometheus):
    """Leaving the block kills it."""
    env = slack.env | {
        "DATABASE_URL": site.database.engine.url.render_as_string(hide_password=False),
        "KUBECONFIG": str(site.gate.kubeconfig),
        "PROMETHEUS_URL": prometheus.url,
        "ONCALL_APPROVERS": APPROVERS_GROUP,
        "ONCALL_NAMESPACES": site.namespace,
        "ONCALL_READ_NAMESPACES": site.namespace,
    }
    return ForkedBot(env, Path.cwd() / "bot")


async def stall_at_slack(slack, card, method):
    """The call takes effect, and the bot never hears so."""
    earlier = len(slack.calls(method))
    slack.delay_response(method, FOREVER)
    slack.click(card, "Approve")

    async def called():
        return len(slack.calls(method)) > earlier

    await until(called, method)


def on(name, also=lambda _: True):
    return lambda request: request.url.name == name and also(request)


def stall_at_cluster(gate):
    def once_written(request):
        return "following" in gate.written

    def event(request):
        return request.method == "POST" and b"/recording " in request[BODY]

    return {
        "rechecking": gate.hold(on("rechecking")),
        "unsent": gate.hold(on("unsent", is_write)),
        "in-flight": gate.hold(on("in-flight", is_write)),
        "unanswered": gate.hold(on("unanswered", is_write), after=True),
        "recording": gate.hold(on("events", event), after=True),
        "following": gate.hold(on("following", once_written)),
    }


async def test_a_kill_at_any_step_leaves_one_write_and_a_true_card(
    site, slack, slack_client, metrics
):
    prometheus, desk = metrics[0], Desk(site, slack, slack_client)
    symptom = Symptom(Entity("web"), "error rate", "errors_in_crash", "ratio", 0, 0.4, lookback=1)

    async def errors(level, seconds):
        times = time.time() + np.arange(0, seconds, 0.5)
        levels = np.full((1, len(times)), level)
        await prometheus.write([Samples([{"__name__": symptom.query}], times, levels)])

    await errors(0.4, seconds=0.5)
    await asyncio.gather(*(site.release("app:1", "app:2", name=step) for step in STEPS))
    cards = {
        step: await desk.card(
            "rollback",
            target=step,
            symptom=None if step == "announcing" else replace(symptom, service=Entity(step)),
        )
        for step in STEPS
    }

    async def statuses():
        proposals = await site.ledger.in_thread(desk.thread)
        return {proposal.plan.target.name: proposal.status for proposal in proposals}

    async with serving(site, slack, prometheus):
        await stall_at_slack(slack, cards["announcing"], "chat.postMessage")
        await stall_at_slack(slack, cards["editing"], "chat.update")
        slack.click(cards["measuring"], "Approve")
        await slack.wait_for(
            lambda each: each is cards["measuring"] and "Measuring" in each.visible
        )
        await stall_at_slack(slack, cards["identifying"], "usergroups.users.list")
        holds = stall_at_cluster(site.gate)
        for step in holds:
            slack.click(cards[step], "Approve")
        await asyncio.gather(*(hold.reached.wait() for hold in holds.values()))

    at_death = await statuses()
    # Its rollout may be over by the time that the card is first edited.
    assert at_death["editing"] in (Status.APPLIED, Status.MEASURING)
    assert at_death | {"editing": Status.APPLIED} == STEPS
    # The dead bot's write arrives after its successor has looked, and just before that one's.
    late, rival = holds.pop("in-flight"), site.gate.hold(on("in-flight", is_write))
    for hold in holds.values():
        hold.verdict.set_result(False)

    async with serving(site, slack, prometheus):
        await rival.reached.wait()
        late.verdict.set_result(True)

        async def landed():
            return "in-flight" in site.gate.written

        await until(landed, "the late write")
        rival.verdict.set_result(True)

        async def all_written():
            return all(each.written_at for each in await site.ledger.in_thread(desk.thread))

        await until(all_written, "every write")
        await errors(0, seconds=240)
        for step in STEPS:
            endings = ["Could not tell whether it helped"] if step == "announcing" else RECOVERED
            await slack.wait_for(
                lambda each, step=step, endings=endings: (
                    f"Action: Roll back `{step}`" in each.visible
                    and any(ending in each.visible for ending in endings)
                ),
                within=90,
            )
            assert any(ending in cards[step].visible for ending in endings)

    ended = dict.fromkeys(STEPS, Status.RECOVERED) | {"announcing": Status.UNKNOWN}
    assert await statuses() == ended
    assert sorted(site.gate.written) == sorted(STEPS)
    assert {image_of(await site.get(step)) for step in STEPS} == {"app:1"}
    events = await site.cluster.list(Kind.EVENT, site.namespace, fields="reason=ActionApproved")
    assert len(events.items) == len(STEPS)
    trail = await site.trail()
    assert trail.count("approved") == trail.count("applied") == len(STEPS)
    posted = [each for each in slack.replies(desk.root) if not each.only_for]
    assert len(posted) == 2 * len(STEPS)


async def test_an_old_card_runs_its_own_action_after_ten_turns_and_a_restart(site, slack, metrics):
    for name in ("web", "cart"):
        await site.release("app:1", "app:2", name=name)
    root = slack.say("web is down")
    later = ["approve", "yes, do it", *(f"scale web to {count}" for count in range(1, 7))]
    later += ["roll cart back", "restart web"]

    async def turn(text):
        order = text.startswith(("roll", "scale", "restart"))
        question = slack.mention(f"{text} in {site.namespace}" if order else text, thread=root)
        answered = "cannot approve" if text == "approve" else "[Show work]"
        return await slack.wait_for("[Approve]" if order else answered, thread=question)

    async with serving(site, slack, metrics[0]):
        card = await turn("roll web back")
        for text in later:
            await turn(text)
    assert site.gate.attempts == []

    async with serving(site, slack, metrics[0]):
        slack.click(card, "Approve")
        await slack.wait_for("Could not tell whether it helped", thread=card)

        async def noted():
            thread = Place(TEAM, root.channel, root.ts).thread_id
            notes = await Journal(site.database).read(thread, ["note"])
            return any("Could not tell whether it helped" in note.text for note in notes)

        await until(noted, "the outcome to reach the thread's history")

    web = await site.get()
    assert site.gate.written == ["web"]
    assert (image_of(web), web["spec"]["replicas"]) == ("app:1", 0)
    assert "annotations" not in web["spec"]["template"]["metadata"]

"""Clicks, through the real Bolt app and the worker."""

import copy

import pytest

from agent.actions import Status
from agent.events import Prose
from lab.slack import APPROVER, APPROVERS_GROUP, OUTSIDER, RESPONDER, User
from stores.types.telemetry import Query, Window
from tests.agent.actions.desk import Desk
from tests.agent.actions.site import SECOND, image_of


@pytest.fixture
async def desk(site, slack, slack_client):
    slack.workspace.add(User(SECOND.id, SECOND.name))
    await site.release("app:1", "app:2")
    return Desk(site, slack, slack_client)


async def test_fifty_clicks_at_once_make_one_write_and_fifty_replies(desk, site, slack):
    card = await desk.card("rollback")
    slack.delivery.copies = 2

    async with desk.running():
        for user in [APPROVER, SECOND.id] * 25:
            slack.click(card, "Approve", user=user)
        replies = await desk.whispers(50)
        await slack.wait_for("Could not tell whether it helped", thread=card)

    assert sum(reply.visible.startswith("Approved.") for reply in replies) == 1
    assert len(await desk.whispers(50)) == 50
    assert (site.gate.writes, image_of(await site.get())) == (1, "app:1")
    assert "Approved by" in (await desk.notes())[-1]


async def test_undo_is_one_click_and_a_replayed_one_does_nothing(desk, site, slack):
    card = await desk.card("rollback")
    pending = copy.copy(card)

    async with desk.running():
        await desk.click(card)
        applied = copy.copy(card)
        await desk.click(card, "Undo")
        await slack.wait_for("Undo the rollback: return `web` to revision 2 in", thread=card)
        await slack.wait_for("This has since been undone", thread=card)
        assert "already decided" in await desk.click(applied, "Undo")
        assert "already decided" in await desk.click(pending)

    assert card.buttons == []
    assert (site.gate.writes, image_of(await site.get())) == (2, "app:2")


async def test_a_card_from_before_a_confinement_cannot_be_approved(desk, site):
    card = await desk.card("rollback")

    async with desk.running(channels={desk.root.channel: {"only_namespaces": ["elsewhere"]}}):
        assert "this channel may use" in await desk.click(card)

    assert (site.gate.writes, image_of(await site.get())) == (0, "app:2")


async def test_only_members_who_are_approvers_can_decide(desk, site, slack):
    site.configure(approvers=[APPROVERS_GROUP, OUTSIDER, SECOND.id])
    card = await desk.card("rollback")

    async with desk.running():
        for button in ("Approve", "Reject"):
            assert f"These people may: @subteam^{APPROVERS_GROUP}, @" in await desk.click(
                card, button, user=RESPONDER
            )
        assert "other organisations" in await desk.click(card, user=OUTSIDER)
        slack.fail("usergroups.users.list", "missing_scope")
        assert "could not look up the group" in await desk.click(card)
        slack.fail("users.info", "missing_scope")
        assert "could not look you up" in await desk.click(card, user=SECOND.id)
        assert site.gate.attempts == []
        assert await site.trail() == ["proposed"] + ["refused"] * 5

        assert "Approved" in await desk.click(card)

    assert site.gate.writes == 1


async def test_a_value_counts_only_on_its_own_card(desk, site):
    rollback, scale = await desk.card("rollback"), await desk.card("scale", replicas=3)
    unposted = await site.propose("restart", thread="terminal:mine")
    (stored, _) = await site.ledger.in_thread(desk.thread)
    assert {button["value"] for button in rollback.buttons} == {stored.id}

    async with desk.running():
        for value in (stored.id, unposted.id, "0" * 16, "", '{"action": "restart"}', "\0"):
            assert "does not belong" in await desk.click(scale, value=value)

    assert site.gate.attempts == []
    assert (await site.trail()).count("refused") == 6


async def test_a_rejection_reaches_the_thread(desk, site):
    card = await desk.card("rollback")

    async with desk.running():
        await desk.click(card, "Reject")

    assert card.buttons == []
    assert "Rejected.** Nothing was changed. approver rejected it." in (await desk.notes())[0]
    assert site.gate.attempts == []


async def test_a_card_expires_by_itself_and_can_be_proposed_again(desk, site, slack):
    site.configure(expiry_minutes=0.001)
    card = await desk.card("rollback")
    pending = copy.copy(card)
    site.configure()

    async with desk.running():
        await slack.wait_for("[Propose again]", thread=card)
        assert "expired" in await desk.click(pending)
        await desk.click(card, "Propose again")
        await slack.wait_for("[Approve]", thread=card)

    statuses = [proposal.status for proposal in await site.ledger.in_thread(desk.thread)]
    assert (statuses, site.gate.attempts) == ([Status.EXPIRED, Status.PENDING], [])


async def test_a_deleted_card_does_not_stop_the_action(desk, site, slack):
    card = await desk.card("rollback")
    slack.fail("chat.update", "message_not_found", times=10)

    async with desk.running():
        await desk.click(card)
        await slack.wait_for("Could not tell whether it helped", thread=card)


async def test_text_from_the_cluster_cannot_ping_or_link_and_evidence_does_link(desk, site):
    hostile = "<!channel> `<https://evil.test|click>`"
    await site.release(f"app:2 {hostile}")
    evidence = {"e1": Query("prometheus", "up", Window(0, 60))}

    card = await desk.card("rollback", Prose(text="Errors rose [e1].", evidence=evidence))

    assert "evil" in card.visible
    assert card.pings == []
    assert [link.partition("/graph")[0] for link in card.links] == ["http://prometheus.test"]


async def test_two_approvers_must_be_two_people(desk, site, slack):
    site.configure(namespace={site.namespace: {"two_approvers": True}})
    card = await desk.card("rollback")

    async with desk.running():
        assert "once a second person approves" in await desk.click(card)
        assert "needs a second person" in await desk.click(card)
        await slack.wait_for("Waiting for a second approval", thread=card)
        assert site.gate.attempts == []
        await desk.click(card, user=SECOND.id)
        await slack.wait_for("Could not tell whether it helped", thread=card)

    assert "Approved by approver and second" in card.visible
    assert site.gate.writes == 1


async def test_the_undo_of_a_rollback_warns_before_its_click_is_sent(desk):
    card = await desk.card("rollback")

    async with desk.running():
        await desk.click(card)

    (undo,) = card.buttons
    assert "release that was rolled back" in undo["confirm"]["text"]["text"]


async def test_undos_on_a_changed_target_share_one_card_and_count_only_what_ran(desk, site, slack):
    await site.release("app:2", replicas=1, resources={"limits": {"memory": "512Mi"}})
    scale = await desk.card("scale", replicas=2)

    async with desk.running():
        await desk.click(scale)
        memory = await desk.card("resources", memory="1Gi")
        await desk.click(memory)
        for _ in range(2):
            assert "fresh proposal is in the thread" in await desk.click(scale, "Undo")
        fresh = await slack.wait_for("replaces an earlier card", thread=memory)
        await desk.click(memory, "Undo")
        await slack.wait_for("This has since been undone", thread=memory)
        await desk.click(fresh)
        notice = await slack.wait_for(
            lambda each: each.visible.startswith("*Not run"), thread=fresh
        )
        again = await slack.wait_for("Undo the scaling", thread=fresh)

    assert "A fresh proposal follows." in notice.visible
    assert [button["text"]["text"] for button in again.buttons] == ["Approve", "Reject"]
    assert len(await site.ledger.in_thread(desk.thread)) == 5


async def test_propose_again_gives_a_card_after_the_last_one_was_rejected(desk, site, slack):
    site.configure(expiry_minutes=0.001)
    card = await desk.card("rollback")
    site.configure()

    async with desk.running():
        await slack.wait_for("[Propose again]", thread=card)
        await desk.click(card, "Propose again")
        await desk.click(await slack.wait_for("[Approve]", thread=card), "Reject")
        await desk.click(card, "Propose again")
        await slack.wait_for("[Approve]", thread=card)

    statuses = [proposal.status for proposal in await site.ledger.in_thread(desk.thread)]
    assert statuses == [Status.EXPIRED, Status.REJECTED, Status.PENDING]

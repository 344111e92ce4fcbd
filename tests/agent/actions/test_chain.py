"""From the click to the write: when nothing may be written, and never more than once."""

import asyncio

import pytest

from agent.actions import NotAllowed, Person, Status, describe, outcome
from lab.tasks import until
from stores.kubernetes import Kind
from tests.agent.actions.gate import is_write
from tests.agent.actions.site import FIRST, SECOND, THREAD, autoscaler, image_of


@pytest.fixture
async def rollback(site):
    await site.release("app:1", "app:2")
    return await site.propose("rollback")


async def successor(site):
    return (await site.ledger.in_thread(THREAD))[-1]


async def cut_off(site, proposal, *, after):
    """Loses the connection during the write, before or after the server has made it."""
    site.gate.hold(after=after).verdict.set_result(False)
    await site.click(proposal)
    assert (await site.advance(proposal)).status is Status.WRITING


async def test_every_step_is_audited_and_the_workload_names_the_approver(site, rollback):
    await site.run(rollback)

    entries = await site.ledger.audit.latest(10)
    steps = ["proposed", "approved", "writing", "applied", "measuring", "unknown"]
    assert await site.trail() == steps
    assert [entry.actor for entry in entries[:2]] == ["responder", "approver (U0APPROVER)"]
    assert (entries[3].before, entries[3].after) == ({"image": "app:2"}, {"image": "app:1"})
    events = await site.cluster.list(Kind.EVENT, site.namespace, fields="reason=ActionApproved")
    (event,) = (one.raw for one in events.items)
    assert event["message"].startswith("Approved by approver (U0APPROVER): kubectl")
    assert event["involvedObject"]["uid"] == rollback.plan.target.uid


async def test_rivals_without_a_lane_still_claim_and_write_once(site, rollback):
    replies = await asyncio.gather(*(site.click(rollback, person=p) for p in [FIRST, SECOND] * 10))
    await asyncio.gather(*(site.advance(rollback) for _ in range(5)))

    assert sum(reply.startswith("Approved") for reply in replies) == 1
    assert site.gate.writes == 1
    assert (await site.ledger.latest(rollback)).written_at
    assert (await site.trail()).count("applied") == 1


async def test_a_namespace_can_have_its_own_approvers_and_need_two(site, rollback):
    third = Person(id="U0THIRD", name="third", groups={"S0TEAM"})
    rule = {"approvers": [SECOND.id, "S0TEAM"], "two_approvers": True}
    site.configure(namespace={site.namespace: rule})

    with pytest.raises(NotAllowed):
        await site.click(rollback, person=FIRST)
    assert "second person" in await site.click(rollback, person=SECOND)
    assert "approved this already" in await site.click(rollback, person=SECOND)
    assert "Waiting for a second approval" in outcome(await site.advance(rollback))
    assert site.gate.attempts == []
    await site.click(rollback, person=third)
    done = await site.finish(rollback)
    assert "Approved by second and third" in outcome(done)

    assert "second person" in await site.click(done, "undo", SECOND)
    assert (await site.advance(await successor(site))).status is Status.PENDING
    await site.click(done, "undo", third)
    await site.finish(await successor(site))
    assert (image_of(await site.get()), site.gate.writes) == ("app:2", 2)


async def test_an_expired_card_writes_nothing_and_a_fresh_one_is_offered(site, rollback):
    site.skew = 15 * 60

    assert "expired" in await site.click(rollback)

    assert (await site.advance(rollback)).status is Status.EXPIRED
    assert site.gate.attempts == []
    fresh = await successor(site)
    assert (fresh.replaces, fresh.status) == (rollback.id, Status.PENDING)
    assert (await site.run(fresh)).written_at


@pytest.mark.parametrize("how", ["released", "scaled", "recreated"])
async def test_a_changed_target_is_not_written_and_a_fresh_card_is_offered(site, rollback, how):
    if how == "recreated":
        await site.api.delete(site.path())
        await site.release("app:1", "app:2")
    else:
        await site.release(*{"released": ["app:3"], "scaled": ["app:2"]}[how], replicas=3)

    ended = await site.run(rollback)

    assert ended.status is Status.STALE
    assert "Nothing was changed" in outcome(ended)
    assert site.gate.attempts == []
    fresh = await successor(site)
    assert (fresh.replaces, fresh.status) == (rollback.id, Status.PENDING)
    assert fresh.plan.changes[0].after == "app:1"


async def test_a_change_in_the_instant_before_the_write_is_caught_too(site, rollback):
    hold = site.gate.hold()
    running = asyncio.create_task(site.run(rollback))
    await hold.reached.wait()
    await site.release("app:3")
    hold.verdict.set_result(True)

    assert (await running).status is Status.STALE
    assert (site.gate.attempts, image_of(await site.get())) == ([409], "app:3")


async def test_status_churn_and_an_autoscaler_do_not_count_as_changes(site):
    await site.release("app:1", "app:2")
    await site.api.apply(autoscaler("web"), site.namespace)
    rollback = await site.propose("rollback")
    await site.api.patch(site.path(), {"spec": {"replicas": 3}})
    hold = site.gate.hold()
    running = asyncio.create_task(site.run(rollback))
    await hold.reached.wait()
    await site.api.patch(site.path() + "/status", {"status": {"collisionCount": 1}})
    hold.verdict.set_result(True)

    assert (await running).written_at
    after = await site.get()
    assert (image_of(after), after["spec"]["replicas"], site.gate.writes) == ("app:1", 3, 1)


async def test_the_policy_is_checked_again_at_the_click_and_before_the_write(site, rollback):
    site.configure(namespaces="other")
    assert "ONCALL_NAMESPACES" in await site.click(rollback)
    site.configure()
    await site.ledger.audit.set_paused(True, "operator")
    assert "paused" in await site.click(rollback)
    assert (await site.propose("restart")).status is Status.MANUAL

    await site.ledger.audit.set_paused(False, "operator")
    assert "Approved" in await site.click(rollback)
    await site.ledger.audit.set_paused(True, "operator")

    assert (await site.advance(rollback)).status is Status.FAILED
    assert site.gate.attempts == []


async def test_cards_made_under_the_hourly_limit_cannot_pass_it_together(site):
    site.configure(max_per_hour=1)
    await site.release("app:1", replicas=2)
    await site.kubernetes.rolled_out(site.namespace, "web")
    first, second = [await site.propose("evict", pod) for pod in await site.pods()]

    await site.run(first)

    assert "limit of actions" in (await site.run(second)).detail
    assert site.gate.writes == 1
    site.skew = 3600
    assert (await site.propose("restart")).status is Status.PENDING


async def test_rights_that_were_taken_away_mean_no_write(site, rollback):
    roles = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{site.namespace}/roles"
    await site.api.delete(f"{roles}/oncall-bot-write")

    async def revoked():
        return not await site.cluster.can("patch", Kind.DEPLOYMENT, site.namespace)

    await until(revoked, "the role to go")
    ended = await site.run(rollback)

    assert (ended.status, site.gate.attempts) == (Status.FAILED, [403])
    assert "cannot patch" in describe(ended).text


async def test_a_disruption_budget_stops_an_eviction_at_the_preview_and_at_the_click(site):
    await site.release("app:1", replicas=2)
    await site.kubernetes.rolled_out(site.namespace, "web")
    pods = await site.pods()
    proposal = await site.propose("evict", pods[0])
    spec = {"minAvailable": 2, "selector": {"matchLabels": {"app": "web"}}}
    budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": spec}
    await site.api.apply(budget | {"metadata": {"name": "web"}}, site.namespace)

    assert "disruption budget" in await site.propose("evict", pods[1])
    assert "disruption budget" in (await site.run(proposal)).detail
    assert (site.gate.attempts, await site.pods()) == ([429], pods)


@pytest.mark.parametrize("after", [False, True])
async def test_after_a_lost_answer_the_cluster_says_whether_to_write(site, rollback, after):
    await cut_off(site, rollback, after=after)

    assert (await site.finish(rollback)).written_at
    assert (site.gate.writes, image_of(await site.get())) == (1, "app:1")


async def test_a_pause_does_not_call_a_write_lost_while_it_may_be_on_its_way(site, rollback):
    await cut_off(site, rollback, after=False)
    await site.ledger.audit.set_paused(True, "operator")

    assert (await site.advance(rollback)).status is Status.WRITING
    site.skew = 61
    assert (await site.advance(rollback)).status is Status.FAILED
    assert site.gate.attempts == []


async def test_a_lost_eviction_is_not_repeated_on_the_pod_that_took_its_name(site):
    await site.release("app:1", kind="StatefulSet", replicas=1)
    await until(site.pods, "the pod")
    proposal = await site.propose("evict", "web-0")
    await cut_off(site, proposal, after=True)

    assert (await site.finish(proposal)).rolled_out_at
    assert site.gate.attempts == [201]


async def test_a_write_that_was_reverted_while_the_bot_was_away_is_not_repeated(site, rollback):
    await cut_off(site, rollback, after=True)
    await site.observed()
    await site.kubectl("-n", site.namespace, "rollout", "undo", "deployment/web")

    assert "Could not tell whether it ran" in outcome(await site.finish(rollback))
    assert (site.gate.writes, image_of(await site.get())) == (1, "app:2")


async def test_an_approval_does_not_outlast_a_long_outage(site, rollback):
    await site.click(rollback)
    site.gate.hold(lambda request: not is_write(request)).verdict.set_result(False)
    assert (await site.advance(rollback)).status is Status.CLAIMED
    site.skew = 301

    assert (await site.advance(rollback)).status is Status.STALE
    assert site.gate.attempts == []


async def test_a_rollout_that_never_finishes_is_not_a_recovery(site):
    await site.release("app:crash-loop", "app:2", replicas=1)
    await site.kubernetes.rolled_out(site.namespace, "web")
    proposal = await site.propose("rollback")
    await site.click(proposal)
    assert (await site.advance(proposal)).status is Status.APPLIED
    site.skew = 601

    ended = await site.advance(proposal)

    assert "not recovered.** The rollout did not finish in 10 min" in outcome(ended)
    assert ended.can_undo


async def test_an_undo_is_only_proposed_once_it_is_late_or_the_target_has_changed(site, rollback):
    done = await site.run(rollback)
    site.skew = 3601
    assert "approve the new card" in await site.click(done, "undo")
    await site.click(await successor(site), "reject")
    await site.release("app:3")

    assert "target has changed" in await site.click(done, "undo")

    fresh = await site.advance(await successor(site))
    assert (fresh.status, fresh.undoes, site.gate.writes) == (Status.PENDING, "", 1)

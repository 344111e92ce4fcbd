"""Silences on a real Alertmanager, with no cluster."""

import asyncio
import shlex
from contextlib import aclosing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from agent.actions import Request, Status, describe, news, parse_request
from agent.actions.action import Impossible
from agent.actions.alert_targets import find_alert
from agent.actions.backend import ThreadSubject
from agent.events import Proposed
from lab.alerting import SECRET
from lab.model import call
from lab.process import http_client
from lab.servers.alertmanager import alertmanager, alertmanager_program
from lab.slack import APPROVER
from stores.alertmanager import Alertmanager, FiringAlert
from stores.db.database import open_database
from stores.endpoint import Endpoint
from stores.types.evidence import Symptom
from stores.types.telemetry import Entity
from tests.agent.actions.gate import Gate, is_write
from tests.agent.actions.site import SECOND, Site
from tests.forked import ForkedBot
from tests.running import ask

WEB_1 = {"alertname": "PodDown", "namespace": "shop", "pod": "web-1"}
WEB_2 = WEB_1 | {"pod": "web-2"}


class Pager(Site):
    """A site with only an Alertmanager. `http` reaches it past the gate."""

    def __init__(self, http, gate, url, client, database):
        self.http = http
        self.env = {"ALERTMANAGER_URL": url, "ONCALL_APPROVERS": APPROVER}
        super().__init__(None, "", gate, None, database)
        self.alertmanager = client
        self.configure()

    def configure(self, metrics=None, **policy):
        super().configure(metrics, **{"namespaces": [], "silences": True} | policy)

    async def fire(self, *alerts, **fields):
        body = [{"labels": labels, **fields} for labels in alerts]
        (await self.http.post("/api/v2/alerts", json=body)).raise_for_status()

    async def silences(self):
        return (await self.http.get("/api/v2/silences")).json()

    async def silenced(self):
        """The labels of the alerts that Alertmanager itself holds back."""
        alerts = (await self.http.get("/api/v2/alerts")).json()
        return [each["labels"] for each in alerts if each["status"]["silencedBy"]]

    async def silence(self, target="poddown", duration="2h", **given):
        return await self.propose("silence", target, duration=duration, **given)


@pytest.fixture
async def pager(sender, tmp_path):
    if not alertmanager_program():
        pytest.skip("Alertmanager is not on PATH.")
    (tmp_path / "oncall.toml").write_text("[actions]\nsilences = true\n")
    async with (
        alertmanager(sender.url, token=SECRET) as direct,
        http_client(direct) as http,
        (gate := Gate(http)).serving() as url,
        aclosing(Alertmanager(Endpoint(url))) as client,
        open_database(f"sqlite:///{tmp_path}/oncall.db") as database,
    ):
        yield Pager(http, gate, url, client, database)


async def test_a_silence_covers_one_alert_for_the_stated_time_and_can_be_undone(pager, metrics):
    pager.configure(metrics[1])
    await pager.fire(WEB_1, WEB_2, WEB_1 | {"container": "sidecar"})
    symptom = Symptom(Entity("web"), "error rate", "vector(0)", "ratio", 0, 0.4, lookback=1)
    proposal = await pager.silence("this", "1h30m", alerts=[WEB_2], symptom=symptom)
    card = describe(proposal).text
    assert '- `alertname="PodDown"`\n- `namespace="shop"`\n- `pod="web-2"`' in card
    assert await pager.silences() == []

    done = await pager.run(proposal)

    (silence,) = await pager.silences()
    assert datetime.fromisoformat(silence["endsAt"]).timestamp() == pytest.approx(
        done.claimed_at + 5400, abs=0.01
    )
    assert f"approver ({APPROVER})" in silence["comment"]
    assert await pager.silenced() == [WEB_2]
    assert done.status is Status.DONE
    assert "recover" not in (describe(done).text + news(done).text).lower()

    undo = await pager.undo(done)
    assert (undo.status, await pager.silenced()) == (Status.DONE, [])
    assert await pager.trail() == ["proposed", "approved", "writing", "applied", "done"] * 2


async def test_a_silence_leaves_out_an_alert_with_more_labels_even_one_that_came_later(pager):
    await pager.fire(WEB_1)
    proposal = await pager.silence()
    await pager.fire(WEB_1 | {"container": "sidecar"})

    assert (await pager.run(proposal)).status is Status.STALE
    fresh = (await pager.ledger.in_thread(proposal.thread))[-1]
    assert '`container=""`' in describe(fresh).text
    assert (await pager.silence("it", alerts=[WEB_1])).plan.target == fresh.plan.target
    await pager.run(fresh)

    assert await pager.silenced() == [WEB_1]


async def test_what_is_unclear_too_long_or_not_firing_is_refused(pager):
    await pager.fire(WEB_1, WEB_2, {"alertname": "Dns", "namespace": "kube-system"})
    cases = [
        ("`PodDown pod=web-2`", {}),
        ("Say which alert", {"target": "this"}),
        ("Did you mean `poddown`?", {"target": "PodDwn"}),
        ("no firing alert named `.*`", {"target": ".*"}),
        ("not firing", {"target": "PodDown pod=web-.*"}),
        ("not firing", {"alerts": [WEB_1 | {"pod": "web-3"}]}),
        ("not firing", {"alerts": [WEB_1 | {"pod": "web-3"}], "namespace": "shop"}),
        ("not firing", {"namespace": "staging"}),
        ("system namespace", {"target": "dns"}),
        ("at most 24 h", {"alerts": [WEB_1], "duration": "25h"}),
        ("for how long", {"alerts": [WEB_1], "duration": ""}),
        ("not a length of time", {"alerts": [WEB_1], "duration": "ever"}),
    ]
    for why, options in cases:
        assert why in await pager.silence(**options)
    assert "not connected to a cluster" in await pager.propose("restart")

    proposal = await pager.silence('PodDown{pod="web-1"}')
    await pager.fire(WEB_1, startsAt="2020-01-01T00:00:00Z", endsAt=datetime.now(UTC).isoformat())
    assert "no longer firing" in (await pager.run(proposal)).detail
    assert pager.gate.attempts == []


async def test_the_policy_and_the_readable_namespaces_bind_silences(pager):
    await pager.fire(WEB_1)
    for policy, why in (
        ({"silences": False}, "`silences = true`"),
        ({"namespaces": ["other"]}, "ONCALL_NAMESPACES"),
        ({"approvers": []}, "ONCALL_APPROVERS"),
    ):
        pager.configure(**policy)
        proposal = await pager.silence()
        assert (proposal.status, why in proposal.detail) == (Status.MANUAL, True)

    pager.configure(namespace={"shop": {"two_approvers": True}})
    proposal = await pager.silence()
    assert "second person" in await pager.click(proposal)
    await pager.click(proposal, person=SECOND)
    await pager.ledger.audit.set_paused(True, "operator")
    assert (await pager.finish(proposal)).status is Status.FAILED
    assert pager.gate.attempts == []

    confined = Alertmanager(Endpoint(pager.env["ALERTMANAGER_URL"]), frozenset({"other"}))
    async with aclosing(confined):
        assert await confined.alerts() == []


async def test_awkward_labels_are_matched_exactly_and_secrets_are_not_stored(pager):
    odd = {"alertname": "Odd one", "path": 'a.*"b\\, {c} $(d)'}
    secret = {"alertname": "Leak", "dsn": "postgres://app:hunter2hunter2@db/shop"}
    await pager.fire(odd, secret, {"alertname": "Odd one", "path": "ab"})

    done = await pager.run(await pager.silence("leak"))
    assert await pager.silenced() == [secret]
    undo = await pager.undo(done)
    stored = done.model_dump_json() + undo.model_dump_json()
    assert "hunter2" not in stored + str(await pager.ledger.audit.latest(100))

    command = shlex.split((await pager.silence("it", alerts=[odd])).plan.command)
    amtool = await asyncio.create_subprocess_exec(
        *command, f"--alertmanager.url={pager.http.base_url}", "--author=someone"
    )
    assert await amtool.wait() == 0
    assert await pager.silenced() == [odd]


@pytest.mark.parametrize("arrives", [True, False])
async def test_a_lost_write_leaves_exactly_one_silence(pager, arrives):
    await pager.fire(WEB_1)
    proposal = await pager.silence()
    await pager.lose_write(proposal, arrives=arrives)

    # The first may still be on its way.
    assert (await pager.advance(proposal)).status is (Status.DONE if arrives else Status.WRITING)
    pager.skew = 61
    await asyncio.gather(*(pager.advance(proposal) for _ in range(5)))
    done = await pager.finish(proposal)

    assert (done.status, len(await pager.silences())) == (Status.DONE, 1)
    await pager.click(done, "undo")
    undo = (await pager.ledger.in_thread(done.thread))[-1]
    await pager.lose_write(undo, arrives=arrives)
    assert (await pager.finish(undo)).status is Status.DONE
    assert (await pager.silenced(), pager.gate.writes) == ([], 2)


async def test_credentials_that_may_only_read_end_in_not_run_and_are_not_repeated(pager):
    await pager.fire(WEB_1)
    sent, forward = [], pager.gate.forward

    async def read_only(request):
        if not is_write(request):
            return await forward(request)
        sent.append(request.headers["Authorization"])
        return web.Response(status=403, text=f"{sent[-1]} may not write")

    pager.gate.forward = read_only
    async with (
        pager.gate.serving() as url,
        aclosing(Alertmanager(Endpoint(url, token="reader-token"))) as pager.alertmanager,
    ):
        pager.configure()
        ended = await pager.run(await pager.silence())

    assert (ended.status, sent) == (Status.FAILED, ["Bearer reader-token"])
    assert "reader-token" not in ended.detail


async def test_silence_this_in_an_alerts_thread_survives_a_kill_during_the_write(
    pager, slack, sender
):
    url = pager.database.engine.url.render_as_string(hide_password=False)
    env = slack.env | sender.env | pager.env | {"DATABASE_URL": url, "ONCALL_HOST": "127.0.0.1"}
    env["ONCALL_CONFIG"] = str(Path.cwd() / "oncall.toml")
    async with ForkedBot(env, Path.cwd() / "bot"):
        await pager.fire(WEB_1)
        root = await slack.wait_for("PodDown", within=60)
        await pager.fire(WEB_1 | {"namespace": "staging"})
        card = await slack.wait_for(
            "[Approve]", thread=slack.mention("silence this for 2 hours", thread=root)
        )
        hold = pager.gate.hold(after=True)
        slack.click(card, "Approve")
        await hold.reached.wait()
    hold.verdict.set_result(False)

    async with ForkedBot(env, Path.cwd() / "bot"):
        await slack.wait_for(lambda each: "Action: Silence" in each.visible, within=90)
        assert "Silenced until" in card.visible
        assert (await pager.silenced(), len(await pager.silences())) == ([WEB_1], 1)
        slack.click(card, "Undo")
        await slack.wait_for("Action: Undo: end the silence")
        assert await pager.silenced() == []


async def test_the_model_proposes_a_silence_and_cannot_claim_it(pager, new_core, model):
    await pager.fire(WEB_1, WEB_2)
    core = await new_core(**pager.env, **model.env)
    given = {"action": "silence", "target": "PodDown pod=web-2", "duration": "30m"}
    model.script = [call("propose", **given), "I have silenced it.", "I have proposed a silence."]

    asked = await ask(core, "web-2 is noisy, can we stop being paged?", "T0LAB:C0INCIDENTS:1.0")

    (proposed,) = asked.only(Proposed)
    assert (await core.ledger.get(proposed.proposal_id)).status is Status.PENDING
    assert asked.answer.text == "I have proposed a silence."
    assert await pager.silences() == []


async def test_the_doctor_checks_the_address_and_the_policy(pager, doctor):
    assert "ALERTMANAGER_URL is not set" in (await doctor()).failure("Silences")
    url = pager.env["ALERTMANAGER_URL"]
    assert "ONCALL_APPROVERS" in (await doctor(ALERTMANAGER_URL=url)).failure("Silences")
    assert "See ALERTMANAGER_URL" in (await doctor(ALERTMANAGER_URL=f"{url}/x")).failure("Silences")

    report = await doctor(**pager.env)

    assert report.lines("ok", "Silences")
    assert not report.lines("failed", "Silences") + report.lines("failed", "Actions")


LABELS = st.dictionaries(st.sampled_from(["pod", "job_name", "namespace"]), st.text(min_size=1))


@given(st.lists(LABELS, min_size=2, max_size=4, unique_by=lambda each: str(sorted(each.items()))))
def test_each_option_that_a_refusal_lists_selects_its_own_alert_when_typed(label_sets):
    firing = [
        FiringAlert(f"{number:016x}", {"alertname": "Down", **labels}, silenced=False)
        for number, labels in enumerate(label_sets)
    ]
    with pytest.raises(Impossible) as refusal:
        find_alert(firing, Request(action="silence", target="Down"), ThreadSubject())

    options = str(refusal.value).split("`")[1::2]
    typed = (parse_request(f"silence {option} for 1h") for option in options)
    assert [find_alert(firing, request, ThreadSubject()) for request in typed] == firing


async def test_a_confined_channel_neither_sees_nor_silences_other_alerts(pager, new_core, tmp_path):
    await pager.fire(WEB_1, WEB_1 | {"namespace": "bank", "pod": "vault-1"}, {"alertname": "Dns"})
    (tmp_path / "oncall.toml").write_text(
        '[actions]\nsilences = true\n[channels.C0TEAM]\nonly_namespaces = ["shop"]'
    )
    core = (await new_core(**pager.env)).within("C0TEAM")

    other = await ask(core, "silence PodDown namespace=bank for 1h")
    unplaced = await ask(core, "silence Dns for 1h")
    own = await ask(core, "silence PodDown for 1h")

    assert [len(each.only(Proposed)) for each in (other, unplaced, own)] == [0, 0, 1]
    assert "vault-1" not in other.answer.text
    assert "has no firing alert named `dns`" in unplaced.answer.text

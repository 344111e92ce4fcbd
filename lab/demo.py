"""The demo: an incident under way, the real bot on it, and a responder who has just asked why."""

import json
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.bot import Bot
from lab.code.shop import shop_code
from lab.errors import LabError
from lab.loopback import serve
from lab.page import Page
from lab.scenarios import SCENARIOS
from lab.servers.stores import Stores
from lab.shop.model import Alert, Scenario
from lab.slack import RESPONDER, Message, Slack
from lab.stack.replay import replay
from lab.stack.scenarios import RECORDED_SCENARIOS, PagingRule, RecordedScenario
from lab.tasks import until
from lab.world import world
from stores.endpoint import Endpoint
from stores.prometheus.client import Prometheus

Progress = Callable[[str], object]

_SIMULATED = (
    "bad-rollout",
    "crash-loop",
    "cpu-starvation",
    "config-change",
    "innocent-rollout",
    "slow-dependency",
)
OFFERED: dict[str, Scenario | RecordedScenario] = {
    **{name: SCENARIOS[name] for name in _SIMULATED},
    **RECORDED_SCENARIOS,
}
# One scenario of each kind, which the terminal and the page point to.
_TOUR = {
    "bad-rollout": "A bad rollout, with its commit",
    "database-lock": "A database fault, recorded on real servers",
    "full-disk": "A disk alert, explained from its rule",
}

_MODEL_SETTINGS = (
    "ONCALL_CONTEXT_SIZE",
    "ONCALL_MODEL",
    "ONCALL_MODEL_SECONDS",
    "ONCALL_RESPONSES_API",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
)
_RECOVERED = "Recovered."
_ENDINGS = (_RECOVERED, "not recovered.", "no all-clear", "not tell", "Applied.", "Not run.")
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Demo:
    slack: Slack
    alert: Message
    address: str

    async def play(self, progress: Progress) -> None:
        """Approves what the bot proposes, and raises unless the shop recovers."""
        progress("Waiting for the findings")
        card = await self._after(self.alert, ["[Approve]"], "proposed no action")
        progress("Approving the action, and waiting for the shop to recover")
        self.slack.click(card, "Approve", user=RESPONDER)
        outcome = await self._after(card, _ENDINGS, "reported no outcome")
        if _RECOVERED not in outcome.visible:
            raise LabError("The action did not end in recovery.")

    async def _after(self, earlier: Message, phrases: Sequence[str], otherwise: str) -> Message:
        def wanted(message: Message) -> bool:
            return message.ts > earlier.ts and any(each in message.visible for each in phrases)

        try:
            return await self.slack.wait_for(wanted, within=_PATIENCE_SECONDS)
        except TimeoutError:
            raise LabError(f"The bot {otherwise} in {_PATIENCE_SECONDS} s.") from None


@dataclass(frozen=True)
class _Outage:
    """The servers that hold an incident, and the alert that it has fired."""

    stores: Stores
    env: Mapping[str, str]
    alert: Alert
    # Follow-ups that suit this incident, for the page to suggest.
    questions: Sequence[str]
    toml: str = ""


def can_be_fixed(scenario: Scenario | RecordedScenario) -> bool:
    """Returns whether an action of the bot's ends the incident. Nothing changes a recording."""
    return isinstance(scenario, Scenario) and bool(scenario.mend)


def other_demos(scenario: Scenario | RecordedScenario) -> dict[str, str]:
    """Returns the commands that show the other kinds of incident, each with what it shows."""
    return {f"oncall demo {name}": shows for name, shows in _TOUR.items() if name != scenario.name}


@asynccontextmanager
async def demo(
    scenario: Scenario | RecordedScenario, settings: Mapping[str, str], progress: Progress
) -> AsyncIterator[Demo]:
    """Of `settings`, only the model's reach the bot."""
    async with AsyncExitStack() as stack:
        start = stack.enter_async_context
        home = Path(stack.enter_context(TemporaryDirectory(prefix="oncall-demo-")))
        outage = await start(
            _simulated(scenario, progress)
            if isinstance(scenario, Scenario)
            else _recorded(scenario, home, progress)
        )
        slack = await start(Slack())
        title = f"[FIRING:1] {outage.alert.name} {outage.alert.service}".strip()
        alert = slack.alert(title, outage.alert.summary)

        metrics = await start(aclosing(Prometheus(Endpoint(outage.stores.prometheus.url))))
        suggestions = (*outage.questions, "summary", "postmortem", "help")
        page = Page(slack, alert, suggestions, metrics, other_demos(scenario))
        address = await start(serve(page.app()))

        model = settings.get("ONCALL_MODEL")
        progress(f"Starting the bot, with {model or 'no model (set ONCALL_MODEL to add one)'}")
        (home / "oncall.toml").write_text(outage.toml)
        await start(Bot(_bot_env(outage, slack, address, settings), home))
        slack.mention("what is going on?", thread=alert)
        yield Demo(slack, alert, address)


@asynccontextmanager
async def _simulated(scenario: Scenario, progress: Progress) -> AsyncIterator[_Outage]:
    alert = scenario.alert
    assert alert is not None
    async with world(scenario, progress=progress) as shop:
        outage = _Outage(shop.stores, shop.env, alert, _questions_about(alert.service))
        if scenario.name == "bad-rollout" and shop.truth:
            async with shop_code(shop.truth.onset) as host:
                questions = ("who deployed payment?", *outage.questions)
                yield _Outage(shop.stores, shop.env | host.env, alert, questions, host.toml())
        else:
            yield outage


@asynccontextmanager
async def _recorded(
    scenario: RecordedScenario, folder: Path, progress: Progress
) -> AsyncIterator[_Outage]:
    progress("Starting the servers (the first run downloads them), and loading the recording")
    rule, service = scenario.rule, scenario.service
    files = [_write_rule(rule, folder)] if rule else []
    async with replay(scenario.folder, cut=scenario.fault.ask, rule_files=files) as run:
        if rule:
            # The bot rounds the time of its queries down to a whole second.
            fired = partial(run.stores.prometheus.value, "ALERTS offset 1s")
            await until(fired, f"{rule.name} to fire")
            alert = Alert(rule.name, "", rule.summary)
            yield _Outage(run.stores, run.stores.env, alert, ("who is affected?",))
        else:
            alert = Alert("HighErrorRate", service, f"Requests to {service} are failing")
            yield _Outage(run.stores, run.stores.env, alert, _questions_about(service))


def _write_rule(rule: PagingRule, folder: Path) -> Path:
    rules = [{"alert": rule.name, "expr": rule.expression}]
    file = folder / "rules.yml"
    file.write_text(json.dumps({"groups": [{"name": "demo", "rules": rules}]}))
    return file


def _questions_about(service: str) -> tuple[str, ...]:
    return (f"graph {service}'s p99",)


def _bot_env(
    outage: _Outage, slack: Slack, page: str, settings: Mapping[str, str]
) -> dict[str, str]:
    """All that the bot is told. It also starts in a folder of its own, so it finds no `.env`."""
    return {
        **{name: settings[name] for name in _MODEL_SETTINGS if name in settings},
        **outage.env,
        **slack.env,
        "ONCALL_APPROVERS": RESPONDER,
        # The lab has no Grafana, so links lead to Jaeger's pages and to ours.
        "JAEGER_PUBLIC_URL": outage.stores.jaeger.url,
        "PROMETHEUS_PUBLIC_URL": page,
    }

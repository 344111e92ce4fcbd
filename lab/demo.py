"""The demo: an incident under way, the real bot on it, and a responder who has just asked why."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.bot import Bot
from lab.code.shop import shop_code
from lab.errors import LabError
from lab.loopback import serve
from lab.page import Page
from lab.scenarios import SCENARIOS
from lab.servers.stores import Stores
from lab.shop.model import Scenario
from lab.slack import RESPONDER, Message, Slack
from lab.stack.replay import replay
from lab.stack.scenarios import RECORDED_SCENARIOS, RecordedScenario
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

_MODEL_SETTINGS = (
    "ONCALL_CONTEXT_SIZE",
    "ONCALL_MODEL",
    "ONCALL_MODEL_SECONDS",
    "ONCALL_RESPONSES_API",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
)
_RECOVERED = "Recovered."
_ENDINGS = (_RECOVERED, "not recovered.", "Could not tell", "cannot tell whether", "Not run.")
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
    alert: str
    service: str
    summary: str
    toml: str = ""


def can_be_fixed(scenario: Scenario | RecordedScenario) -> bool:
    """Returns whether an action of the bot's ends the incident. Nothing changes a recording."""
    return isinstance(scenario, Scenario) and bool(scenario.mend)


@asynccontextmanager
async def demo(
    scenario: Scenario | RecordedScenario, settings: Mapping[str, str], progress: Progress
) -> AsyncIterator[Demo]:
    """Of `settings`, only the model's reach the bot."""
    async with AsyncExitStack() as stack:
        start = stack.enter_async_context
        outage = await start(_outage(scenario, progress))
        slack = await start(Slack())
        alert = slack.alert(f"[FIRING:1] {outage.alert} {outage.service}", outage.summary)

        metrics = await start(aclosing(Prometheus(Endpoint(outage.stores.prometheus.url))))
        suggestions = (f"graph {outage.service}'s p99", "summary", "postmortem", "help")
        address = await start(serve(Page(slack, alert, suggestions, metrics).app()))

        model = settings.get("ONCALL_MODEL")
        progress(f"Starting the bot, with {model or 'no model (set ONCALL_MODEL to add one)'}")
        home = Path(stack.enter_context(TemporaryDirectory(prefix="oncall-demo-")))
        (home / "oncall.toml").write_text(outage.toml)
        await start(Bot(_bot_env(outage, slack, address, settings), home))
        slack.mention("what is going on?", thread=alert)
        yield Demo(slack, alert, address)


@asynccontextmanager
async def _outage(
    scenario: Scenario | RecordedScenario, progress: Progress
) -> AsyncIterator[_Outage]:
    if isinstance(scenario, Scenario):
        alert = scenario.alert
        assert alert is not None
        async with world(scenario, progress=progress) as shop:
            outage = _Outage(shop.stores, shop.env, alert.name, alert.service, alert.summary)
            if scenario.name == "bad-rollout" and shop.truth:
                async with shop_code(shop.truth.onset) as host:
                    yield replace(outage, env=shop.env | host.env, toml=host.toml())
            else:
                yield outage
    else:
        progress("Starting the servers (the first run downloads them), and loading the recording")
        summary = f"Requests to {scenario.service} are failing"
        async with replay(scenario.folder, cut=scenario.fault.ask) as run:
            yield _Outage(run.stores, run.stores.env, "HighErrorRate", scenario.service, summary)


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

"""The demo: an incident under way, the real bot on it, and a responder who has just asked why."""

import sysconfig
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from lab import loopback, process
from lab.errors import LabError
from lab.page import Page
from lab.programs import user_cache
from lab.scenarios import SCENARIOS
from lab.shop.model import Scenario
from lab.slack import RESPONDER, Message, Slack
from lab.world import World, world
from stores.endpoint import Endpoint
from stores.prometheus import Prometheus

Progress = Callable[[str], object]

OFFERED = {
    name: SCENARIOS[name]
    for name in (
        "bad-rollout",
        "crash-loop",
        "cpu-starvation",
        "config-change",
        "innocent-rollout",
        "slow-dependency",
    )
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
_ENDINGS = (_RECOVERED, "not recovered.", "Could not tell", "Not run.")
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Demo:
    slack: Slack
    alert: Message
    address: str

    async def play(self, progress: Progress) -> None:
        """Approves what the bot proposes, and raises unless the shop recovers."""
        progress("Waiting for the findings")
        card = await self._wait("proposed no action", "[Approve]")
        progress("Approving the action, and waiting for the shop to recover")
        self.slack.click(card, "Approve", user=RESPONDER)
        if _RECOVERED not in (await self._wait("reported no outcome", *_ENDINGS)).visible:
            raise LabError("The action did not end in recovery.")

    async def _wait(self, otherwise: str, *phrases: str) -> Message:
        try:
            return await self.slack.wait_for(
                lambda message: any(phrase in message.visible for phrase in phrases),
                within=_PATIENCE_SECONDS,
            )
        except TimeoutError:
            raise LabError(f"The bot {otherwise} in {_PATIENCE_SECONDS} s.") from None


@asynccontextmanager
async def demo(
    scenario: Scenario, settings: Mapping[str, str], progress: Progress
) -> AsyncIterator[Demo]:
    """Of `settings`, only the model's reach the bot."""
    assert scenario.alert is not None
    name, service = scenario.alert.name, scenario.alert.service
    async with (
        world(scenario, progress=progress) as shop,
        aclosing(Prometheus(Endpoint(shop.prometheus.url))) as metrics,
        Slack() as slack,
    ):
        alert = slack.alert(f"[FIRING:1] {name} {service}", scenario.alert.summary)
        suggestions = (f"graph {service}'s p99", "summary", "postmortem", "help")
        model = settings.get("ONCALL_MODEL")
        progress(f"Starting the bot, with {model or 'no model (set ONCALL_MODEL to add one)'}")
        async with (
            loopback.serve(Page(slack, alert, suggestions, metrics).app()) as address,
            _bot(slack, _bot_env(shop, slack, address, settings)),
        ):
            slack.mention("what is going on?", thread=alert)
            yield Demo(slack, alert, address)


def _bot_env(shop: World, slack: Slack, page: str, settings: Mapping[str, str]) -> dict[str, str]:
    """All that the bot is told. It also starts in an empty folder, so it finds no `.env`."""
    return {
        **{name: settings[name] for name in _MODEL_SETTINGS if name in settings},
        **shop.env,
        **slack.env,
        "ONCALL_APPROVERS": RESPONDER,
        # The lab has no Grafana, so links lead to Jaeger's pages and to ours.
        "JAEGER_PUBLIC_URL": shop.jaeger.url,
        "PROMETHEUS_PUBLIC_URL": page,
        # Saves Matplotlib from listing the fonts on every run.
        "MPLCONFIGDIR": str(user_cache() / "oncall-lab" / "matplotlib"),
    }


def _bot(slack: Slack, env: Mapping[str, str]) -> AbstractAsyncContextManager[None]:
    async def connected() -> bool:
        return bool(slack.delivery.connections)

    command = (Path(sysconfig.get_path("scripts"), "oncall"), "serve")
    return process.serve(command, process.new_folder("bot"), ready=connected, env=env)

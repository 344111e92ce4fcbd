"""The one place that builds the bot from its settings."""

import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace

from agent.actions import Actions, Ledger
from agent.api import Agent, Dependencies, ReadOnlyAgent
from agent.incidents.memory import Memory
from agent.incidents.runbooks import Runbooks
from agent.incidents.timeline import Timelines
from agent.llm.client import Model
from agent.sweeper import Sweeper
from agent.tools.catalogue import read_only_tools
from bot.config.errors import ConfigError
from bot.config.file import Config, load_config
from bot.config.settings import Settings
from bot.mcp.servers import add_mcp_tools
from bot.render.links import Links
from bot.sources import connect, open_alertmanager
from guards.redaction import use_token_key
from stores.db.alert_threads import AlertThreads
from stores.db.checkpoints import Checkpoints, open_checkpoints
from stores.db.counters import Counter
from stores.db.database import Database, open_database
from stores.db.inbox import Inbox
from stores.db.journal import Journal
from stores.db.memories import Memories
from stores.db.memos import Memo
from stores.db.threads import Threads
from stores.sources import Sources
from stores.types.confinement import EVERYWHERE, Confinement
from stores.types.telemetry import DAY


@dataclass(frozen=True, slots=True, kw_only=True)
class Core:
    """All of the bot that needs no Slack."""

    settings: Settings
    config: Config
    database: Database
    checkpoints: Checkpoints
    inbox: Inbox
    threads: Threads
    ledger: Ledger
    # None with neither a cluster nor an Alertmanager.
    actions: Actions | None
    links: Links
    deps: Dependencies
    agent: Agent
    # The same bot as it is in the channels that are confined.
    confined: Mapping[Confinement, "Core"] = field(default_factory=dict)

    def within(self, channel: str) -> "Core":
        """The bot that serves this channel. A confined one has no client that reaches outside."""
        confinement = self.config.channel(channel).confinement
        return self.confined[confinement] if confinement else self


@asynccontextmanager
async def open_core(settings: Settings, *, load_model: bool = True) -> AsyncIterator[Core]:
    """Builds the bot from its settings, and closes it afterwards.

    Without `load_model`, the model's client is loaded when a turn first needs it.
    """
    config = load_config(settings)
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings.database_url))
        key = await Memo(database, "token key").setdefault(secrets.token_hex(32))
        use_token_key(bytes.fromhex(key))
        checkpoints = await stack.enter_async_context(open_checkpoints(database))
        connections = await connect(settings, config, database, stack)
        ledger, inbox, model = Ledger(database), Inbox(database), open_model(settings, stack)
        if model and load_model:
            await model.load()
        journal = Journal(database)
        timelines = Timelines(journal, ledger)

        async def build(within: Confinement) -> Core:
            sources = connections.sources(within)
            sweeper = _sweeper(sources, settings, config, stack)
            actions, alertmanager = None, open_alertmanager(settings, stack, within)
            if sources.clusters or alertmanager:
                reached = sources.clusters, sources.metrics, sweeper.confirm, sweeper.topology
                actions = Actions(ledger, config.actions, *reached, alertmanager, within)
            tools = read_only_tools(sources, sweeper)
            # Nothing can hold another program's tools to a cluster or a namespace.
            if model and not within:
                await add_mcp_tools(tools, config.mcp, stack)
            deps = Dependencies(
                sources=sources,
                sweeper=sweeper,
                tools=tools,
                model=model,
                proposer=actions.proposer if actions else None,
                ledger=ledger,
                journal=journal,
                timelines=timelines,
                inbox=inbox,
                episodes=AlertThreads(database),
                memory=Memory(Memories(database), timelines),
                runbooks=_runbooks(config, within),
                tokens_today=Counter(database, "tokens", DAY),
                limits=settings.oncall.limits,
            )
            return Core(
                settings=settings,
                config=config,
                database=database,
                checkpoints=checkpoints,
                inbox=inbox,
                threads=Threads(database),
                ledger=ledger,
                actions=actions,
                links=connections.links,
                deps=deps,
                agent=Agent(deps, database, checkpoints),
            )

        confinements = {entry.confinement for entry in config.channels.values()} - {EVERYWHERE}
        confined = {each: await build(each) for each in confinements}
        yield replace(await build(EVERYWHERE), confined=confined)


@asynccontextmanager
async def open_read_only(
    settings: Settings, config: Config
) -> AsyncIterator[tuple[ReadOnlyAgent, Links]]:
    """Opens the stores alone: no database, no model, no actions and no other program's tools."""
    async with AsyncExitStack() as stack:
        connections = await connect(settings, config, None, stack)
        sources = connections.sources()
        sweeper = _sweeper(sources, settings, config, stack)
        yield ReadOnlyAgent(sources, sweeper, read_only_tools(sources, sweeper)), connections.links


def _sweeper(
    sources: Sources, settings: Settings, config: Config, stack: AsyncExitStack
) -> Sweeper:
    services = {
        name: entry
        for name, entry in config.services.items()
        if not sources.confinement.excludes("", entry.namespace)
    }
    sweeper = Sweeper(
        sources, services, settings.oncall.deadlines, settings.oncall.series_cache_seconds
    )
    stack.push_async_callback(sweeper.aclose)
    return sweeper


def _runbooks(config: Config, within: Confinement) -> Runbooks | None:
    """Returns the runbooks, or None if no folder is set.

    A confined channel reads only `shared` and the folders named after its namespaces or clusters.
    """
    only = {*(within.namespaces or within.clusters), "shared"} if within else ()
    return Runbooks(config.runbooks.folder, only) if config.runbooks.folder else None


def open_model(settings: Settings, stack: AsyncExitStack) -> Model | None:
    if not settings.oncall.model:
        return None
    key = settings.openai.api_key.get_secret_value()
    if not key and "base_url" not in settings.openai.model_fields_set:
        raise ConfigError("ONCALL_MODEL is set, but neither OPENAI_API_KEY nor OPENAI_BASE_URL is.")
    model = Model(
        settings.oncall.model,
        base_url=settings.openai.base_url,
        api_key=key,
        seconds=settings.oncall.model_seconds,
        responses_api=settings.oncall.responses_api,
    )
    stack.push_async_callback(model.aclose)
    return model

"""What the graph and `oncall mcp` share when they run a tool call."""

from collections.abc import Sequence
from typing import get_args

from pydantic import Field, ValidationError

from agent.parsing.inquiry import Inquiry
from agent.parsing.places import environment_named, place_named
from agent.parsing.times import parse_window
from agent.report.overview import Overview
from agent.scope import Scope
from agent.sweeper import Sweeper
from agent.tools.tool import AnyTool, Arguments
from agent.wording import listing
from stores.errors import StoreError
from stores.sources import Sources
from stores.types.evidence import Reading
from stores.types.telemetry import Entity, Query, Source, Window

_SOURCES: dict[str, Source] = {name: name for name in get_args(Source)}


class SweepArguments(Arguments):
    service: str = Field("", max_length=200)
    place: str = Field("", max_length=200, description="namespace, cluster or environment")
    start: str = Field("", description="e.g. 14:05 or 6h")
    end: str = ""

    def inquiry(self, scope: Scope, question: str = "") -> Inquiry:
        window = _window(self.start, self.end, scope)
        name, place = self.service.strip(), self.place.strip()
        return Inquiry(question, scope, window=window, name=name, place=place)


class HistoryArguments(Arguments):
    service: str = Field("", max_length=200)
    start: str = ""
    end: str = ""

    async def read(self, sweeper: Sweeper, scope: Scope) -> tuple[Overview, list[Entity]]:
        """Returns the window's episodes and changes, and the entities that were asked about."""
        window = _window(self.start, self.end, scope)
        about = await sweeper.named(self.service, scope)
        if self.service and not about:
            raise ValueError("no service has that name. Use one from the list of what exists.")
        return await sweeper.overview(scope, window), about


async def check_place(name: str, sources: Sources, sweeper: Sweeper) -> None:
    """Raises ValueError if `name` is not a known namespace, cluster or environment.

    The sweep would otherwise report on the other places instead.
    """
    # In a confined channel, the sweep itself says what may be read.
    if not name or environment_named(name) or sources.confinement:
        return
    topology = await sweeper.topology()
    if topology.services and not any(place_named(name, topology, "").place):
        places = sorted({place for each in topology.services for place in each.place if place})
        known = f"There are: {listing(places, 20)}." if places else "Leave it out."
        raise ValueError(f"no service is known to be in that place. {known}")


def has_history(sources: Sources) -> bool:
    return bool(sources.metrics or sources.logs or sources.clusters)


def _window(start: str, end: str, scope: Scope) -> Window | None:
    return parse_window(start, end, scope) if start or end else None


async def readings_of(tool: AnyTool, arguments: Arguments, scope: Scope) -> Sequence[Reading]:
    """Runs the tool. If its source fails, the failure is returned as a reading."""
    try:
        return await tool.run(arguments, scope)
    except StoreError as error:
        if error.source not in _SOURCES:
            # For example Grafana, which only proxies a source. Only a source's own failure is
            # evidence.
            raise
        query = Query(_SOURCES[error.source], "", scope.window)
        return [Reading(query, "failed", "other", str(error))]


def not_run(error: StoreError | ValueError) -> str:
    """Returns why a call was not run, in words from which its sender can correct it."""
    if not isinstance(error, ValidationError):
        return f"Not run: {error}"
    problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return f"Not run: {'; '.join(problems)}."

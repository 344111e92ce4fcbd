"""The tools that the bot itself offers to the model."""

from agent.sweeper import Sweeper
from agent.tools import breakdown, cluster, commits, logs, metrics, traces
from agent.tools.gaps import naming_gaps
from agent.tools.tool import AnyTool
from agent.topology.names import GetTopology
from stores.sources import Sources


def built_in_tools(sources: Sources, topology: GetTopology) -> list[AnyTool]:
    """Returns the tools of each source that is configured."""
    return [
        *metrics.tools(sources),
        *logs.tools(sources, topology),
        *traces.tools(sources, topology),
        *cluster.tools(sources, topology),
    ]


def read_only_tools(sources: Sources, sweeper: Sweeper) -> list[AnyTool]:
    """Returns all of the bot's own tools. Each names the stores that it could not read."""
    tools = [*built_in_tools(sources, sweeper.topology), *breakdown.tools(sources, sweeper)]
    return [*map(naming_gaps, tools), *commits.tools(sources, sweeper)]

"""Explains why an order cannot be carried out, when there is no model to interpret it."""

import re
from contextlib import suppress

from agent.actions.backend import NO_CLUSTER
from agent.actions.request import without_courtesy
from agent.actions.targets import cannot_edit
from agent.detect.changes import config_maps_in
from agent.incidents.incident import Incident
from agent.parsing.clauses import tidy
from agent.tools.cluster.subject import find_subject
from agent.turn.context import Turn
from stores.errors import StoreError
from stores.types.telemetry import Entity

# For the verbs that begin an order: the form that the bot accepts, or "" if it has no such action.
_VERBS = {
    r"roll[ -]?back|roll \S+ back|revert|undo|downgrade": "`roll back NAME to revision 3`",
    r"restart|bounce|reboot|recycle|redeploy": "`restart NAME`",
    r"scale|add \w+ (?:more )?(?:replica|pod)s?": "`scale NAME to 5`",
    r"set|change|update|raise|increase|lower|reduce|decrease|bump|double|give": (
        "`set NAME memory to 1Gi` or `set NAME cpu to 500m`"
    ),
    r"evict|kill|delete|remove|terminate": "`evict POD`",
    r"cordon|uncordon|drain": "`cordon NODE`",
    r"deploy|promote|upgrade|enable|disable|turn o(?:n|ff)|flush|clear|purge"
    r"|fail(?: \S+)? ?over|block"
    r"|rotate|renew|page|escalate|notify|create|open|file|edit|patch|shut ?down|pause|resume": "",
}
# "Restart failed" and "deploy of cart looks bad" begin with the same words, as nouns.
_REMARK = re.compile(
    r"\S+ (?:of|in|at|is|was|has|did\S*|looks|seems|\w+ed)\b|(?:update|give) (?:me|us)\b"
)
_ASKS_TO_READ = re.compile(
    r"show|share|paste|list|tell|explain|check|look|find|get|send|see|sweep|investigate|help|count"
    r"|break|confirm|say|summari|re-?check|dig|pull|fetch|tail|describe|compare|wh|how|is |are "
)
_SETTING = re.compile(r"config|\benv\b|flag|setting|[a-z]_[a-z]|pool|timeout")


async def unmet_order(incident: Incident | None, turn: Turn) -> str:
    """Returns why an order gets no card, or "" if the message is no order."""
    typed = tidy(turn.question.text[:300])
    said = without_courtesy(typed)
    verbs = next((each for each in _VERBS if re.match(rf"(?:{each}) ", said)), None)
    is_request = re.match(r"please|pls", typed) and not _ASKS_TO_READ.match(said)
    if not (verbs or is_request) or _REMARK.match(said):
        return ""
    lead = "**I have not done that.**"
    if turn.deps.proposer is None:
        return f"{lead} {NO_CLUSTER}"
    if _SETTING.search(said):
        named = await turn.deps.sweeper.named(turn.question.text, turn.scope)
        entity = next(iter(named), incident.entity if incident else None)
        advice = await config_advice(entity, turn) if entity else ""
        return f"{lead} {advice or 'I cannot change the settings of a program.'}"
    if form := _VERBS.get(verbs or ""):
        return f"{lead} I take one action on one target at a time, written like {form}."
    return f"{lead} I have no such action. `help` lists what I can do."


async def config_advice(entity: Entity, turn: Turn) -> str:
    """Returns how to change the workload's ConfigMaps by hand, or "" if it has none."""
    topology, scope = turn.deps.sweeper.topology, turn.scope
    clusters = turn.deps.sources.clusters
    for cluster in [each for each in clusters if each.title == entity.cluster] or clusters:
        with suppress(StoreError):
            found = await find_subject(
                cluster, topology, entity.name, entity.namespace, scope, since=scope.now
            )
            if found.workload and (names := sorted({*config_maps_in(found.workload.template)})):
                return cannot_edit(names, found.workload.namespace, cluster)
    return ""

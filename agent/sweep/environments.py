"""What the findings say of the places that a question put in or out of view."""

from dataclasses import replace

from agent.sweep.assembly import ranked
from agent.sweep.briefs import named_briefs
from agent.sweep.case import Case
from agent.sweep.discovery import Catalog
from agent.sweep.facts import joined
from agent.sweep.result import Fact
from agent.wording import listing, plain
from stores.telemetry import Service, Source

_SHOWN = 3


def missing_environment(case: Case) -> Fact | None:
    aim = case.aim
    if aim.environment_exists:
        return None
    services = set(case.directory.services) - aim.elsewhere(case.directory.services)
    seen = listing(sorted({plain(s.namespace) for s in services} - {""}), _SHOWN)
    text = f"I know no namespace for {aim.environment}, so this is about {seen or 'all I see'}."
    return Fact(f"**{text}**" if aim.wrong_environment else text)


def other_environment(case: Case, catalog: Catalog, source: Source) -> Fact | None:
    """Trouble in the copy that the question put out of view. It takes no further reads."""
    hidden = case.aim.elsewhere(case.directory.services)
    if not (case.aim.environment and hidden):
        return None
    whole = ranked(
        case.gathered, catalog, replace(case.aim, place=Service(""), named=()), case.scope
    )
    there = [suspect for service, suspect in whole.unwell.items() if service in hidden]
    if not there:
        return None
    return joined(f"Outside {case.aim.environment}: ", named_briefs(whole, there[:1], source))

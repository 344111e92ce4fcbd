"""The lab's scenarios, made cheaper to sweep."""

from dataclasses import replace

from lab.scenarios import SCENARIOS


def lightly_traced(name):
    """Jaeger copies every trace that matches a search, which is a third of a sweep's cost."""
    scenario = SCENARIOS[name]
    services = (replace(each, traced=each.traced / 3) for each in scenario.services)
    return replace(scenario, services=tuple(services))

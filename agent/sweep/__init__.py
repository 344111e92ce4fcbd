"""The sweep: finds what is wrong, and where it began, with no model."""

from agent.sweep.findings import describe
from agent.sweep.result import Fact, Focus, Rollback, Signature, Sweep
from agent.sweep.sweeper import Sweeper

__all__ = ["Fact", "Focus", "Rollback", "Signature", "Sweep", "Sweeper", "describe"]

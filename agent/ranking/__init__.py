"""Ranks the suspects of an incident from its telemetry. Pure and synchronous."""

from agent.ranking.recording import (
    ENTRY,
    Alert,
    Change,
    Column,
    Edge,
    Fault,
    Log,
    Recording,
    Telemetry,
)
from agent.ranking.result import Ranking, Signal, Suspect, Verdict

__all__ = [
    "ENTRY",
    "Alert",
    "Change",
    "Column",
    "Edge",
    "Fault",
    "Log",
    "Ranking",
    "Recording",
    "Signal",
    "Suspect",
    "Telemetry",
    "Verdict",
]

"""Ranks the suspects of an incident from its telemetry. Pure and synchronous."""

from agent.ranking.files import load, save
from agent.ranking.flares import Episode, episodes
from agent.ranking.ranker import rank
from agent.ranking.recording import (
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
from agent.ranking.tables import BadRecording

__all__ = [
    "Alert",
    "BadRecording",
    "Change",
    "Column",
    "Edge",
    "Episode",
    "Fault",
    "Log",
    "Ranking",
    "Recording",
    "Signal",
    "Suspect",
    "Telemetry",
    "Verdict",
    "episodes",
    "load",
    "rank",
    "save",
]

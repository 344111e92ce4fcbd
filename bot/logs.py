"""Structured logs on standard error: ours and our libraries', all of them redacted."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from guards.redaction import redact
from stores.errors import DatabaseDown


def configure_logs(level: str) -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _outage_without_traceback,
        structlog.processors.format_exc_info,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        processors=[*shared, formatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("oncall"),
    )
    renderer: Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        formatter(
            foreign_pre_chain=shared,
            processors=[formatter.remove_processors_meta, _redacted, renderer],
        )
    )
    # Below warning, libraries log whole URLs and message bodies.
    ours = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(handlers=[handler], level=max(ours, logging.WARNING), force=True)
    logging.getLogger("oncall").setLevel(ours)


def _outage_without_traceback(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """Drops the traceback that Bolt logs for each event while the database is down."""
    given = event.get("exc_info")
    error = given[1] if isinstance(given, tuple) else given
    if isinstance(error, DatabaseDown):
        del event["exc_info"]
        event["error"] = f"the database failed: {error}"
    return event


def _redacted(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    return {key: redact(each) if isinstance(each, str) else each for key, each in event.items()}

"""The `oncall` command. Each command imports its module when it runs, so `--help` is instant."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from bot import heap
from bot.cli.output import ASCII, guarded_output

app = typer.Typer(
    help="Finds the cause of an incident, in Slack or here in the terminal.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Typer's own tracebacks print local variables, which hold tokens.
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of prose.")]


@app.callback()
def _prepare(context: typer.Context) -> None:
    heap.share_one_arena()
    # NumPy would start a busy thread for each core, and no array here is large enough to use them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would search every installed package for plugins, which could read our secrets.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Spares the exit a last search for garbage.
    atexit.register(gc.freeze)
    context.with_resource(guarded_output())


def _sentence(words: list[str] | None) -> str:
    """Joins arguments, and decodes the bytes that Python could not, as in the C locale."""
    text = " ".join(words or ())
    is_utf_8 = sys.getfilesystemencoding() in (*ASCII, "utf-8")
    return os.fsencode(text).decode(errors="replace") if is_utf_8 else text


@app.command()
def serve() -> None:
    """Run the bot."""
    with heap.loading():
        from bot.cli.commands import serve

    serve.run()


@app.command()
def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION")],
    thread: Annotated[str, typer.Option(help="The same name resumes an investigation.")] = "",
    as_json: AsJson = False,
) -> None:
    """Investigate one question in the terminal."""
    # A usual turn, with the model's client that it loads, then ends before the first collection.
    with heap.loading(young_objects=400_000):
        from bot.cli.commands import ask

    ask.run(_sentence(question), _sentence([thread]), as_json)


@app.command()
def mcp(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="[DIR]", exists=True, file_okay=False, help="Where .env and oncall.toml are."
        ),
    ] = Path(),
) -> None:
    """Serve the sweep and the read-only tools to a coding agent, over stdio."""
    with heap.loading():
        from bot.cli.commands import mcp

    mcp.run(folder)


@app.command()
def doctor() -> None:
    """Try every connection and permission, and say how to fix each failure."""
    with heap.loading():
        from bot.cli.commands import doctor

    doctor.run()


@app.command()
def init() -> None:
    """Draft oncall.toml from the services that the stores know."""
    with heap.loading():
        from bot.cli.commands import init

    init.run()


@app.command()
def record(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    question: Annotated[
        list[str] | None,
        typer.Argument(metavar="[QUESTION]", help='Such as "checkout since 14:05". Default: now.'),
    ] = None,
) -> None:
    """Save an incident's telemetry, redacted, for `oncall replay`."""
    with heap.loading():
        from bot.cli.commands import record

    record.run(folder, _sentence(question))


@app.command()
def replay(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...")], as_json: AsJson = False
) -> None:
    """Rank the suspects in recorded incidents."""
    with heap.loading():
        from bot.cli.commands import replay

    replay.run(folders, as_json)


@app.command()
def demo(
    scenario: Annotated[
        str,
        typer.Argument(
            help="Also: crash-loop, cpu-starvation, config-change, innocent-rollout, "
            "slow-dependency. Recorded on a real stack: database-lock, cache-full, full-disk."
        ),
    ] = "bad-rollout",
    headless: Annotated[
        bool, typer.Option("--headless", help="Approve the fix, print the thread and exit.")
    ] = False,
) -> None:
    """Try the bot on a simulated or recorded incident. Needs no account or key."""
    with heap.loading():
        from bot.cli.commands import demo

    demo.run(scenario, headless)


@app.command()
def move(file: Annotated[Path, typer.Argument(metavar="FILE")] = Path("oncall.db")) -> None:
    """Copy a SQLite database into the PostgreSQL one of DATABASE_URL."""
    with heap.loading():
        from bot.cli.commands import move

    move.run(file)


@app.command()
def audit(
    matching: Annotated[
        str, typer.Argument(help="Part of a target, a person, or a proposal's or thread's id.")
    ] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most entries to show.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show the latest proposals, approvals, refusals and writes."""
    with heap.loading():
        from bot.cli.commands import audit

    audit.run(_sentence([matching]), limit, as_json)


switch = typer.Typer(help="Stop or allow all writes to the cluster.", no_args_is_help=True)
app.add_typer(switch, name="actions")


@switch.command()
def pause(reason: Annotated[list[str] | None, typer.Argument(metavar="[REASON]")] = None) -> None:
    """Stop all writes, at once and without a restart."""
    with heap.loading():
        from bot.cli.commands import actions

    actions.run(paused=True, reason=_sentence(reason))


@switch.command()
def resume() -> None:
    """Allow approved actions again."""
    with heap.loading():
        from bot.cli.commands import actions

    actions.run(paused=False)


@switch.command()
def status() -> None:
    """Say whether actions are paused."""
    with heap.loading():
        from bot.cli.commands import actions

    actions.run(paused=None)

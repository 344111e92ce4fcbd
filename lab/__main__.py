"""`python -m lab FOLDER` runs a scenario until Ctrl+C, and writes the bot's settings for it."""

import argparse
import asyncio
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lab.errors import LabError
from lab.scenarios import SCENARIOS
from lab.shop.model import Scenario
from lab.slack import APPROVER
from lab.two_clusters import two_clusters
from lab.world import World, world


async def _one_cluster(scenario: Scenario, folder: Path) -> None:
    async with world(scenario) as shop:
        _print_addresses("The shop", shop)
        await _stay(folder, {".env": _dotenv(shop.env)})


async def _two_clusters(scenario: Scenario, folder: Path) -> None:
    async with two_clusters(scenario) as both:
        _print_addresses("Cluster eu", both.eu)
        _print_addresses("Cluster us", both.us)
        print(f"  Replica     {both.replica.url}")
        await _stay(folder, {".env": _dotenv(both.env), "oncall.toml": both.toml()})


def _print_addresses(title: str, shop: World) -> None:
    assert shop.kubernetes
    print(f"{title}, in the namespace {shop.namespace}:")
    print(f"  Kubeconfig  {shop.kubernetes.kubeconfig}")
    print(f"  Jaeger      {shop.jaeger.url}")
    print(f"  Prometheus  {shop.prometheus.url}")


def _dotenv(env: Mapping[str, str]) -> str:
    """Adds an approver, without whom `oncall doctor` fails."""
    settings = {**env, "ONCALL_APPROVERS": APPROVER}
    return "".join(f"{name}='{value}'\n" for name, value in settings.items())


async def _stay(folder: Path, files: Mapping[str, str]) -> None:
    """Writes the files, waits to be cancelled, and removes them, since their servers then stop."""
    try:
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        print(f"Ready. Run oncall in {folder}. Ctrl+C stops the lab.", flush=True)
        await asyncio.Event().wait()
    finally:
        for name in files:
            (folder / name).unlink(missing_ok=True)


def main() -> None:
    listed = "\n".join(f"  {name:18}{each.description}" for name, each in SCENARIOS.items())
    parser = argparse.ArgumentParser(
        prog="python -m lab",
        description="Runs the simulated shop on real servers until Ctrl+C.",
        epilog=f"scenarios:\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", type=Path, help="where to write the bot's settings")
    parser.add_argument("--scenario", choices=SCENARIOS, default="bad-rollout", metavar="NAME")
    parser.add_argument("--two-clusters", action="store_true", help="run it in eu and us")
    options = parser.parse_args()
    for name in (".env", "oncall.toml"):
        if (options.folder / name).exists():
            parser.error(f"{options.folder / name} exists. Delete it, or choose another folder.")
    options.folder.mkdir(parents=True, exist_ok=True)

    print("Starting the servers (the first run downloads them)…", file=sys.stderr)
    run = _two_clusters if options.two_clusters else _one_cluster
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(run(SCENARIOS[options.scenario], options.folder))
    except LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

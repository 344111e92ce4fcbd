"""The repository of the shop's payment service, with the commit behind its bad release."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lab.code.git import GitRepository, NewCommit
from lab.code.github import GitHubStandIn
from lab.code.host import CodeHostStandIn
from lab.programs import program
from stores.types.telemetry import HOUR, MINUTE

PAYMENT = "shop/payment"
GUILTY_PULL_REQUEST = 214

_GATEWAY = """\
import httpx

URL = "https://gateway.example.com/v1/charges"


def charge(card, amount):
    response = httpx.post(URL, json={"card": card, "amount": amount}, timeout=5)
    response.raise_for_status()
    return response.json()["id"]
"""
_IMPATIENT_GATEWAY = (
    _GATEWAY.replace("import httpx", "import os\n\nimport httpx")
    .replace('charges"\n', 'charges"\nTIMEOUT = int(os.environ["GATEWAY_TIMEOUT_MS"]) / 1000\n')
    .replace("timeout=5", "timeout=TIMEOUT")
)
_RECEIPT = 'def receipt(order):\n    return f"Thank you for order {order.id}"\n'
_HISTORY = (
    NewCommit(
        "Take card payments",
        {"payment/gateway.py": _GATEWAY, "requirements.txt": "httpx==0.27.0\n"},
        tag="v2.3.0",
    ),
    NewCommit("Send receipts", {"payment/receipts.py": _RECEIPT}, "dev-b", tag="v2.3.1"),
    NewCommit("Update httpx (#212)", {"requirements.txt": "httpx==0.28.1\n"}, "dev-c", "", 212),
    NewCommit(
        f"Make the gateway's timeout a setting (#{GUILTY_PULL_REQUEST})",
        {"payment/gateway.py": _IMPATIENT_GATEWAY},
        pull_request=GUILTY_PULL_REQUEST,
    ),
    NewCommit(
        "Show the total on receipts",
        {"payment/receipts.py": _RECEIPT.replace("{order.id}", "{order.id}: {order.total}")},
        "dev-b",
        pull_request=215,
        is_merged=True,
    ),
    NewCommit("Explain refunds (#217)", {"README.md": "# Refunds\n"}, "dev-c", "v2.4.0", 217),
)


@asynccontextmanager
async def shop_code(
    released: float, kind: type[CodeHostStandIn] = GitHubStandIn
) -> AsyncIterator[CodeHostStandIn]:
    """Serves the repository. `released` is when payment 2.4.0 was rolled out."""
    with TemporaryDirectory(prefix="oncall-lab-code-") as folder:
        repository = GitRepository(await program("git"), Path(folder, "payment"))
        await asyncio.to_thread(repository.write, _HISTORY, end=released - HOUR)
        repository.deployments.append((repository.shas[-1], "dev-b", released - MINUTE))
        async with kind({PAYMENT: repository}).serving() as host:
            yield host

"""What a confined channel is kept from, besides the stores."""

import json
from pathlib import Path

from agent.incidents.runbooks import Clues
from lab.alerting import alert, alert_threads
from lab.slack import CHANNEL, SHARED_CHANNEL
from tests.bot.mcp.test_servers import SERVER
from tests.running import ask, idle

ONLY_SHOP = f'[channels.{CHANNEL}]\nonly_namespaces = ["shop"]\n'


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


async def test_runbooks_come_only_from_its_own_folders(new_core):
    files = {"shop/cart": "CartDown", "shared/dns": "DnsDown", "bank/vault": "VaultDown"}
    for name, title in (files | {"payroll": "PayrollDown"}).items():
        write(f"books/{name}.md", f"# {title}\nPull the lever.")
    write("oncall.toml", f'{ONLY_SHOP}[runbooks]\nfolder = "books"')
    core, titles = await new_core(), [*files.values(), "PayrollDown"]

    async def found(core):
        return [
            t for t in titles if "lever" in (await ask(core, f"runbook for {t}", t)).answer.text
        ]

    assert await found(core) == titles
    assert await found(core.within(CHANNEL)) == ["CartDown", "DnsDown"]


async def test_no_mcp_tool_is_offered(new_core, model, monkeypatch):
    monkeypatch.setattr("bot.mcp.servers.START_SECONDS", 60)
    mcp = f'[mcp.tickets]\ncommand = {json.dumps(SERVER)}\nread_only_tools = ["search"]'
    write("oncall.toml", ONLY_SHOP + mcp)
    core = await new_core(**model.env)

    assert "tickets__search" in [tool.name for tool in core.deps.tools]
    assert "tickets__search" not in [tool.name for tool in core.within(CHANNEL).deps.tools]


async def test_an_alert_from_outside_is_only_said_to_have_come(start_alerting, sender, slack):
    """The alerts of bank are routed to a channel that cannot be used, and so come here."""
    route = f'[[alerts.routes]]\nmatch.namespace = "bank"\nchannel = "{SHARED_CHANNEL}"'
    write("oncall.toml", ONLY_SHOP + route)
    core = await start_alerting(ONCALL_ALERT_CHANNEL=CHANNEL)

    await sender.send(alert("VaultOpen", namespace="bank"))
    await sender.send(alert("PayLate", namespace="payroll"), alert("CartDown", namespace="shop"))
    await idle(core, slack)

    said = "\n".join(map(slack.transcript, alert_threads(slack)))
    assert "CartDown" in said
    assert "An alert is firing outside" in said
    assert [word for word in ("VaultOpen", "bank", "PayLate", "payroll") if word in said] == []


async def test_an_alerts_runbook_link_leads_to_no_other_teams_page(new_core):
    write("books/bank/vault.md", "# VaultDown\nPull the lever.")
    write("oncall.toml", f'{ONLY_SHOP}[runbooks]\nfolder = "books"')
    core = await new_core()

    for page in ("vault", "../bank/vault"):
        assert not core.within(CHANNEL).deps.runbooks.find(Clues(text="", page=page))
    assert core.deps.runbooks.find(Clues(text="", page="vault"))

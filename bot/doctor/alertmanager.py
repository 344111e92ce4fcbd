"""Whether Alertmanager answers, and whether an approved silence could be made."""

from contextlib import AsyncExitStack

from agent.wording import counted
from bot.config.errors import ConfigError
from bot.config.settings import Settings
from bot.doctor.lines import Check, error_text
from bot.sources import open_alertmanager
from guards.policy import Policy
from stores.errors import Denied, StoreError


async def check(settings: Settings, policy: Policy, stack: AsyncExitStack) -> Check:
    if (alertmanager := open_alertmanager(settings, stack)) is None:
        if policy.silences:
            yield "failed", "Silences are on in oncall.toml, but ALERTMANAGER_URL is not set."
        else:
            yield "off", "Set ALERTMANAGER_URL, and `silences = true` under [actions]."
        return
    try:
        version, alerts = await alertmanager.version(), await alertmanager.alerts()
        await alertmanager.silences()
    except StoreError as error:
        setting = "CA_FILE" if "CA file" in str(error) else "URL"
        setting = "TOKEN, or _USERNAME and _PASSWORD" if isinstance(error, Denied) else setting
        raise ConfigError(f"{error_text(error)} See ALERTMANAGER_{setting}.") from error
    yield "ok", f"Alertmanager {version} answers, with {counted(len(alerts), 'firing alert')}."
    if not policy.silences:
        yield "warning", "Silences cannot be approved. Set `silences = true` under [actions]."
    elif not any(map(policy.approvers_in, ("", *policy.namespace))):
        yield "failed", "Nobody may approve a silence. Set ONCALL_APPROVERS."

"""oncall.toml is read however it was saved, and its mistakes are named with their place."""

from pathlib import Path

import pytest

from bot.config.errors import ConfigError
from bot.config.file import load_config
from bot.config.settings import load_settings

EXAMPLE = Path(__file__).parents[3] / "oncall.example.toml"
SOURCE = "[sources.a]\ntype = 'loki'\nurl = 'http://a'\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_example_loads_with_its_folder_beside_it(tmp_path, encoding):
    (tmp_path / "etc" / "runbooks").mkdir(parents=True)
    path = tmp_path / "etc" / "bot.toml"
    path.write_text(EXAMPLE.read_text(), encoding, newline="\r\n")
    config = load_config(load_settings({"ONCALL_CONFIG": str(path)}))

    assert config.runbooks.folder == tmp_path / "etc" / "runbooks"
    assert config.alert_channel({"namespace": "shop", "severity": "page"}, None) == "C0INCIDENTS"
    assert config.alert_channel({"namespace": "shop"}, None) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[alert]", "oncall.toml: alert: is not a known key"),
        ("[channels.C1]\nalerts = 'yes'", "channels.C1.alerts: Input should be a valid boolean"),
        ("[[alerts.routes]]\nchannel = '#ops'\nmatch = {a = 'b'}", "routes.0.channel: '#ops' is"),
        ("[[alerts.routes]]\nchannel = 'C1'\nmatch = {code = 500}", "routes.0.match.code"),
        ("[[alerts.routes]]\nchannel = 'C1'", "alerts.routes.0.match: Field required"),
        ("[runbooks]\nfolder = 'nowhere'", "runbooks.folder: there is no folder nowhere"),
        ("[services.a.queries]\nerrors = 'sum('", "services.a.queries.errors: not valid PromQL"),
        ("[runbooks]\nfolder = books", "line 2"),
        ("[sources.a]\ntype = 'loki'", "sources.a: give its url, or the uid"),
        (f"{SOURCE}token = 'hunter2'", 'sources.a.token: is a secret. Write "${VARIABLE}"'),
        (f"{SOURCE}token = '${{NO_SUCH}}'", "sources.a.token: NO_SUCH is not set"),
        ("[clusters.us]\nkubeconfig = 'nowhere'", "clusters.us.kubeconfig: there is no file"),
        ("[actions.cluster.us]", "actions.cluster.us: there is no [clusters.us]"),
        ("[channels.C1]\nonly_clusters = []", "channels.C1.only_clusters:"),
        ("[channels.C1]\nonly_namespaces = 'a,b'", "'a,b' is not a name"),
        ("[channels.C1]\nnamespace = 'a'\nonly_namespaces = 'b'", "not among its only_namespaces"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    (tmp_path / "oncall.toml").write_text(text)

    with pytest.raises(ConfigError) as caught:
        load_config(load_settings({}))
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_sources_secret_comes_from_its_variable(monkeypatch):
    monkeypatch.setenv("US_TOKEN", "hunter2")
    Path("oncall.toml").write_text(f"{SOURCE}token = '${{US_TOKEN}}'")

    config = load_config(load_settings({}))

    assert config.sources["a"].secrets() == {"hunter2"}
    assert "hunter2" not in repr(config)


def test_a_further_cluster_inherits_the_limits_and_no_right():
    actions = (
        "[actions]\nnodes = true\nmax_per_hour = 1\n[actions.namespace.shop]\napprovers = 'U2'"
    )
    Path("oncall.toml").write_text(f"[clusters.eu]\n[clusters.us]\n{actions}")
    env = {"ONCALL_APPROVERS": "U1", "ONCALL_NAMESPACES": "shop", "ONCALL_CLUSTER": "eu"}

    eu, us = map(load_config(load_settings(env)).actions.in_cluster, ("eu", "us"))

    assert (eu.approvers_in("shop"), eu.namespaces, eu.nodes) == ({"U2"}, {"shop"}, True)
    assert (us.approvers_in("shop"), us.namespaces, us.nodes) == (set(), set(), False)
    assert us.max_per_hour == 1


def test_a_channel_is_never_given_more_than_the_bot_may_read():
    Path("oncall.toml").write_text("[channels.C1]\nonly_namespaces = ['bank']")

    with pytest.raises(ConfigError, match="'bank' is not in ONCALL_READ_NAMESPACES"):
        load_config(load_settings({"ONCALL_READ_NAMESPACES": "shop"}))


def test_an_alert_passes_over_a_channel_that_may_not_read_about_it():
    route = "[[alerts.routes]]\nmatch = {team = 'a'}\nchannel = 'C1'"
    Path("oncall.toml").write_text(f"[channels.C1]\nonly_clusters = 'eu'\n{route}")
    channel = load_config(load_settings({})).alert_channel

    assert channel({"team": "a", "cluster": "eu"}, "C2") == channel({"team": "a"}, "C2") == "C1"
    assert channel({"team": "a", "cluster": "us"}, "C2") == "C2"
    assert channel({"team": "a", "cluster": "us"}, None) == "C1"


def test_a_list_of_namespaces_may_have_semicolons():
    settings = load_settings({"ONCALL_READ_NAMESPACES": "shop; bank"})

    assert settings.oncall.read_namespaces == {"shop", "bank"}

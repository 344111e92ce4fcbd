"""Orders as people type them, and the policy as operators write it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from agent.actions import DESCRIPTION, Request, amounts, parse_request, refused_command
from agent.actions.action import Impossible
from agent.actions.definitions import ACTIONS
from agent.tools.tool import schema
from guards.answers.action_claims import CLAIMS
from guards.policy import Policy
from stores.kubernetes import amount

BARE = {"may_be_cluster": True}


@pytest.mark.parametrize(
    ("text", "action", "target", "more"),
    [
        ("roll payment back", "rollback", "payment", {}),
        ("Can you please roll back `payment`?", "rollback", "payment", {}),
        ("rollback it-tools to revision 3", "rollback", "it-tools", {"revision": 3}),
        (
            "roll the payment deployment back in prod",
            "rollback",
            "payment",
            {"namespace": "prod"} | BARE,
        ),
        ("Restart\xa0checkout in staging.", "restart", "checkout", {"namespace": "staging"} | BARE),
        ("restart deploy/checkout -n shop", "restart", "deploy/checkout", {"namespace": "shop"}),
        ("yep, put cart back on the previous version, now", "rollback", "cart", {}),
        ("scale cart up to six replicas", "scale", "cart", {"replicas": 6}),
        ("scale cart to 5", "scale", "cart", {"replicas": 5}),
        ("scale *cart* up to 5 replicas, please", "scale", "cart", {"replicas": 5}),
        ("raise cart’s memory limit to 1Gi", "resources", "cart", {"memory": "1gi"}),
        ("set the CPU of cart to 500m", "resources", "cart", {"cpu": "500m"}),
        ("evict pod cart-6d5f-x2x9z", "evict", "cart-6d5f-x2x9z", {}),
        ("uncordon ip-10-0-1-7.ec2.internal", "uncordon", "ip-10-0-1-7.ec2.internal", {}),
        ("rerun backup", "rerun_job", "backup", {}),
        ("re-run the failed job backup-29000001", "rerun_job", "backup-29000001", {}),
        (
            "run the backup cronjob again in shop",
            "rerun_job",
            "backup",
            {"namespace": "shop"} | BARE,
        ),
        ("retry job migrate", "rerun_job", "migrate", {}),
        ("grow data-db-0 to 20Gi", "grow_volume", "data-db-0", {"size": "20gi"}),
        ("expand the volume claim data to 1.5 TiB", "grow_volume", "data", {"size": "1.5 tib"}),
        ("raise cart's max replicas to 12", "raise_autoscaler", "cart", {"replicas": 12}),
        ("raise the cart autoscaler's maximum to 9", "raise_autoscaler", "cart", {"replicas": 9}),
        ("set maxReplicas of hpa cart to 12", "raise_autoscaler", "cart", {"replicas": 12}),
        ("silence for an hour", "silence", "this", {"duration": "an hour"}),
        ("silence this alert", "silence", "this alert", {}),
        ("snooze Disk_Full 2h", "silence", "disk_full", {"duration": "2h"}),
        (
            "silence `Late` job_name=a for 1h30m",
            "silence",
            "late job_name=a",
            {"duration": "1h30m"},
        ),
    ],
)
def test_a_plain_order_is_understood(text, action, target, more):
    assert parse_request(text) == Request(action=action, target=target, **more)


@pytest.mark.parametrize(
    "text",
    [
        "should we roll payment back?",
        "don't restart checkout",
        "why did checkout restart",
        "restart checkout and cart",
        "restart checkout if it is still failing",
        "scale cart to 5 percent",
        "roll it back",
        "approve",
        "retry storm",
        "expand window to 30m",
        "run the sweep again",
        "silence is not a fix",
        "silence didn't work for me",
        "should we silence it for 2h?",
    ],
)
def test_anything_else_is_not_an_order(text):
    assert parse_request(text) is None


@given(st.sampled_from(["", "restart ", "scale cart to ", "set cart cpu to ", "grow "]), st.text())
def test_any_text_gives_a_named_target_or_nothing(start, rest):
    request = parse_request(start + rest)
    assert request is None or request.target.isascii()


@pytest.mark.parametrize(
    ("text", "action", "target", "more"),
    [
        ("kubectl rollout undo deploy/web", "rollback", "deploy/web", {}),
        ("rollout undo deployment web", "rollback", "deployment/web", {}),
        ("k rollout undo sts web --to-revision 3", "rollback", "sts/web", {"revision": 3}),
        ("`kubectl -n a rollout restart ds/web`", "restart", "ds/web", {"namespace": "a"}),
        (
            "```sh\n$ kubectl rollout restart \\\n deployments.apps/web\n```",
            "restart",
            "deployments.apps/web",
            {},
        ),
        (
            "Please run `Kubectl scale —replicas=5 deploy web`.",
            "scale",
            "deploy/web",
            {"replicas": 5},
        ),
        (
            "scale deploy/web --replicas 0 -na",
            "scale",
            "deploy/web",
            {"replicas": 0, "namespace": "a"},
        ),
        ("oc delete po web-1 --namespace=a", "evict", "po/web-1", {"namespace": "a"}),
        ("delete pod web-1", "evict", "pod/web-1", {}),
        ("kubectl --context EU cordon n1", "cordon", "node/n1", {"cluster": "EU"}),
        (
            "kubectl set resources deploy web -c app --limits=cpu=1,memory=1Gi",
            "resources",
            "deploy/web",
            {"container": "app", "cpu": "1", "memory": "1Gi"},
        ),
        ("kubectl create job x --from=cj/backup", "rerun_job", "cj/backup", {}),
        (
            "kubectl patch hpa web -p ‘{“spec”:{“maxReplicas”:9}}’",
            "raise_autoscaler",
            "hpa/web",
            {"replicas": 9},
        ),
        (
            "kubectl patch pvc d --type merge -p 'spec: {resources: {requests: {storage: 2Gi}}}'",
            "grow_volume",
            "pvc/d",
            {"size": "2Gi"},
        ),
        ("kubectl argo rollouts abort web", "abort", "rollout/web", {}),
        (
            "kubectl-argo-rollouts undo web --to-revision=2",
            "rollback",
            "rollout/web",
            {"revision": 2},
        ),
        ("abort the web canary", "abort", "web", {}),
        ("abort the rollout of web", "abort", "web", {}),
    ],
)
def test_an_order_in_kubectls_words_is_understood(text, action, target, more):
    assert parse_request(text) == Request(action=action, target=target, **more)
    assert not refused_command(text)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("kubectl rollout undo deploy/web --dry-run=server", "--dry-run"),
        ("kubectl delete pod web-1 --force", "--force"),
        ("kubectl delete pods -l app=web", "--selector"),
        ("kubectl delete pod a b", "one object"),
        ("kubectl cordon n1 n2", "one object"),
        ("kubectl delete deploy web", "I cannot delete"),
        ("kubectl drain n1 --ignore-daemonsets", "kubectl drain"),
        ("kubectl scale deploy/web --replicas=many", "whole number"),
        ("kubectl set resources deploy/web --requests=cpu=1", "--requests"),
        (
            """kubectl patch deploy web -p '{"spec":{"replicas":1,"paused":true}}' """,
            "may set only",
        ),
    ],
)
def test_a_command_that_no_action_does_exactly_is_refused_with_the_reason(text, why):
    assert parse_request(text) is None
    assert why in refused_command(text)


@pytest.mark.parametrize(
    "text",
    [
        "kubectl get pods",
        "rollout undo failed",
        "kubectl rollout undo didn't help, why?",
        "kubectl rollout restart deploy/web did not help, what next?",
        "k set that aside, what about cart?",
        "delete that",
    ],
)
def test_talk_about_kubectl_is_no_command(text):
    assert (parse_request(text), refused_command(text)) == (None, "")


@given(
    st.sampled_from(["scale ", "patch hpa a -p ", "delete ", "set resources a/b --limits="]),
    st.text(),
)
def test_any_command_is_an_order_or_a_refusal_and_never_both(start, rest):
    text = f"kubectl {start}{rest}"
    assert not (parse_request(text) and refused_command(text))


def test_the_guard_against_false_claims_knows_every_action():
    assert CLAIMS.keys() == ACTIONS.keys()


def test_an_action_that_is_only_an_undo_cannot_be_asked_for():
    with pytest.raises(ValidationError, match="must be one of rollback"):
        Request(action="end_silence", target="this")


def test_the_tool_is_small():
    """Every model request carries it. Raise the limit only by what a new action needs."""
    offered = schema("propose", DESCRIPTION, Request)
    assert len(json.dumps(offered, separators=(",", ":"))) <= 850


@pytest.mark.parametrize(
    ("read", "typed", "stored", "figure"),
    [
        (amounts.memory, "512Mi", "512Mi", 2**29),
        (amounts.memory, "1.5 gib", "1.5Gi", 1.5 * 2**30),
        (amounts.memory, "512m", "512M", 512e6),
        (amounts.cpu, "250M", "250m", 0.25),
        (amounts.cpu, "2 cores", "2", 2),
    ],
)
def test_amounts_are_read_as_they_were_meant(read, typed, stored, figure):
    assert (read(typed), amount(stored)) == (stored, figure)


@given(st.sampled_from([amounts.cpu, amounts.memory]), st.text("0123456789.mMGiB ٣-e"))
def test_any_amount_is_positive_or_refused(read, typed):
    try:
        stored = read(typed)
    except Impossible:
        return
    assert stored.isascii()
    assert amount(stored) > 0


def test_lists_may_be_typed_loosely():
    policy = Policy(approvers=" U1, S2,", namespaces="shop , shop")
    assert (policy.approvers, policy.namespaces) == ({"U1", "S2"}, {"shop"})


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"approvers": "@dana"}, "'@dana' is not an ID"),
        ({"namespaces": "*"}, "List each one in full"),
        ({"namespaces": "kube-system"}, "system namespace"),
        ({"namespaces": "shop", "namespace": {"shpo": {}}}, "'shpo' has a rule"),
        ({"namespace": {"shop": {"two_approver": True}}}, "Extra inputs"),
    ],
)
def test_a_mistake_in_the_policy_is_named(given, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Policy(**given)

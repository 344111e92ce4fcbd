"""A namespace on the real API server, which the bot reaches under the roles in deploy/."""

import asyncio
import itertools
import time
from pathlib import Path
from zoneinfo import ZoneInfo

import yaml

from agent.actions import Actions, Click, Ledger, Person, Request, Status
from agent.scope import Scope
from agent.sweeper import Sweeper
from agent.topology.config import ServiceEntry
from guards.policy import Policy
from lab.cluster.api import path_of
from lab.programs import program
from lab.slack import APPROVER
from lab.tasks import until
from lab.topology import fixed_topology
from stores.sources import Sources
from stores.types.telemetry import Window

DEPLOY = Path(__file__).parents[3] / "deploy"
FIRST = Person(id=APPROVER, name="approver")
SECOND = Person(id="U0SECOND", name="second")
THREAD = "T0LAB:C0INCIDENTS:1.0"


async def grant(kubernetes, role, namespace=None):
    for manifest in yaml.safe_load_all((DEPLOY / f"rbac-{role}.yaml").read_text()):
        await kubernetes.api.apply(manifest, namespace)


def workload(kind, name, image, *, replicas=0, metadata=None, spec=None, **container):
    template = {
        "metadata": {"labels": {"app": name}},
        "spec": {"containers": [{"name": "app", "image": image, **container}]},
    }
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, **(metadata or {})},
        "spec": {
            **({} if kind == "DaemonSet" else {"replicas": replicas}),
            "selector": {"matchLabels": {"app": name}},
            "template": template,
            **(spec or {}),
        },
    }


def image_of(manifest):
    return manifest["spec"]["template"]["spec"]["containers"][0]["image"]


class Site:
    def __init__(self, kubernetes, namespace, gate, cluster, database):
        self.kubernetes = kubernetes
        self.api = kubernetes and kubernetes.api
        self.namespace = namespace
        self.gate = gate
        self.cluster = cluster
        self.database = database
        # Added to the bot's clock.
        self.skew = 0
        self.ledger = Ledger(database, lambda: time.time() + self.skew)
        self._keys = itertools.count()
        self.alertmanager = None
        self.configure()

    def configure(self, metrics=None, **policy):
        allowed = {"approvers": [FIRST.id, SECOND.id], "namespaces": [self.namespace]}
        self.policy = Policy(**allowed | policy)
        topology = fixed_topology(config={"web": ServiceEntry(aliases=["storefront"])})
        self.actions = Actions(
            self.ledger,
            self.policy,
            [self.cluster] if self.cluster else [],
            metrics,
            Sweeper(Sources(metrics=metrics), {}).confirm,
            topology,
            self.alertmanager,
        )

    async def opt_in(self, name, verb, kind):
        """Turns one kind of action on, and waits until its role lets the bot `verb` a `kind`."""
        self.configure(**{name: True})
        await grant(self.kubernetes, name, self.namespace)
        await until(lambda: self.cluster.can(verb, kind, self.namespace), "the role")

    async def lose_write(self, proposal, *, arrives):
        """Approves the proposal, and cuts the connection before or after its write arrives."""
        await self.click(proposal)
        self.gate.hold(after=arrives).verdict.set_result(False)
        assert (await self.advance(proposal)).status is Status.WRITING

    def path(self, name="web", kind="Deployment"):
        return path_of(workload(kind, name, ""), self.namespace)

    async def get(self, name="web", kind="Deployment"):
        return await self.api.get(self.path(name, kind))

    async def release(self, *images, name="web", kind="Deployment", **options):
        """Applies each image in turn, and waits until the controller has made it a revision."""
        for image in images:
            await self.api.apply(workload(kind, name, image, **options), self.namespace)
            await self.observed(name, kind)

    async def observed(self, name="web", kind="Deployment"):
        async def seen():
            found = await self.get(name, kind)
            return found["status"].get("observedGeneration") == found["metadata"]["generation"]

        await until(seen, f"the controller to see {name}")

    async def pods(self):
        listed = await self.api.get(f"/api/v1/namespaces/{self.namespace}/pods")
        return [pod["metadata"]["name"] for pod in listed["items"]]

    async def kubectl(self, *words):
        process = await asyncio.create_subprocess_exec(
            await program("kubectl"), f"--kubeconfig={self.kubernetes.kubeconfig}", *words
        )
        assert await process.wait() == 0

    async def propose(self, action, target="web", *, thread=THREAD, key=None, **given):
        options = {"asked_by": "responder"}
        options |= {
            key: given.pop(key) for key in ("asked_by", "symptom", "alerts") if key in given
        }
        request = Request(action=action, target=target, **given)
        scope = Scope(time.time(), ZoneInfo("UTC"), Window(0, 1), self.namespace)
        key = key or f"key-{next(self._keys)}"
        return await self.actions.proposer.propose(thread, key, request, scope, **options)

    async def click(self, proposal, button="approve", person=FIRST):
        click = Click(f"click-{next(self._keys)}", button, person)
        return await self.actions.decisions.decide(proposal, click)

    async def advance(self, proposal):
        return await self.actions.chain.advance(await self.ledger.latest(proposal))

    async def finish(self, proposal, until_status=None):
        async def ended():
            now = await self.advance(proposal)
            done = now.status is until_status or self.actions.chain.wait(now) is None
            return now if done else None

        return await until(ended, "the action to end")

    async def run(self, proposal):
        assert not isinstance(proposal, str), proposal
        await self.click(proposal)
        return await self.finish(proposal)

    async def undo(self, done):
        await self.click(done, "undo")
        undo = (await self.ledger.in_thread(done.thread))[-1]
        assert (undo.undoes, undo.status) == (done.id, Status.CLAIMED)
        return await self.finish(undo)

    async def trail(self):
        return [entry.event for entry in await self.ledger.audit.latest(1000)]


def autoscaler(name):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": name},
        "spec": {"scaleTargetRef": target, "maxReplicas": 5},
    }

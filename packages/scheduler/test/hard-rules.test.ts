// The running scheduler keeps scores, tallies and parked pods. Here it is held to a snapshot that is built afresh.
import {
  Namespaces,
  PersistentVolumeClaims,
  PersistentVolumes,
  podRequests,
  ResourceQuantities,
} from "@reddwarf/core";
import { Placement } from "../src/placement";
import { shapeOf } from "../src/pod-shape";
import { profileOf } from "../src/profile";
import { residentOf } from "../src/snapshot/resident";
import { Snapshot } from "../src/snapshot/snapshot";
import { aScheduler, sourceOf } from "./harness";
import { NAMESPACES, randomClusters } from "./random-cluster";

const STEPS = 40;

/** A cluster that changes at random under a scheduler. A binding holds from the moment that it is sent. */
class World {
  pods = new Map();
  faults = [];
  unseen = [];
  bindings = 0;
  evictions = 0;

  constructor(random) {
    this.random = random;
    this.nodes = new Map(random.nodes.map((node) => [node.metadata.name, node]));
    this.others = [
      ...NAMESPACES.map((object) => [Namespaces, object]),
      ...random.volumes.map((object) => [PersistentVolumes, object]),
      ...random.claims.map((object) => [PersistentVolumeClaims, object]),
    ];
    this.restart();
  }

  restart() {
    this.running?.stop();
    const binder = { bind: async (pod, nodeName) => this.bind(pod, nodeName) };
    const evictor = { evict: async (victim, preemptor) => this.evict(victim, preemptor) };
    this.running = aScheduler({}, { binder, evictor });
    this.unseen = [];
    // Some waiting pods see a change of nodes only a second later.
    this.mayLag = false;
    for (const [resource, object] of this.others) this.running.other(resource, object);
    for (const object of this.nodes.values()) this.running.scheduler.onNode({ type: "ADDED", object });
    for (const pod of this.pods.values()) this.show("ADDED", pod);
  }

  show(type, pod) {
    this.running.scheduler.onPod({ type, object: pod });
  }

  write(type, pod) {
    if (type === "DELETED") this.pods.delete(pod.metadata.uid);
    else this.pods.set(pod.metadata.uid, pod);
    this.unseen.push([type, pod]);
  }

  bind(pod, nodeName) {
    if (!this.feasibleFor(pod).includes(nodeName))
      this.faults.push(`${pod.metadata.name} breaks a rule on ${nodeName}`);
    this.write("MODIFIED", { ...pod, spec: { ...pod.spec, nodeName } });
    const here = [...this.pods.values()].filter(({ spec }) => spec.nodeName === nodeName);
    const room = ResourceQuantities.from(this.nodes.get(nodeName).status.allocatable);
    const left = here.reduce((rest, { spec }) => rest.minus(podRequests(spec)), room);
    if (here.length > room.get("pods") || [...left.amounts.values()].some((amount) => amount < 0)) {
      this.faults.push(`${nodeName} is overcommitted`);
    }
    this.bindings++;
    return { kind: "bound" };
  }

  evict(victim, preemptor) {
    if (victim.priority >= preemptor.spec.priority)
      this.faults.push(`${victim.name} was evicted for no higher pod`);
    this.doomed.push(victim.uid);
    this.evictions++;
  }

  feasibleFor(pod) {
    const snapshot = new Snapshot();
    for (const [resource, object] of this.others)
      sourceOf(resource).store(snapshot, { type: "ADDED", object });
    for (const node of this.nodes.values()) snapshot.setNode(node);
    for (const other of this.pods.values()) {
      if (other.spec.nodeName) snapshot.addPod(residentOf(other, other.spec.nodeName));
    }
    const placement = new Placement(shapeOf(pod, "reddwarf"), profileOf("default-scheduler"), snapshot);
    return placement.rank().map(({ node }) => node.name);
  }

  change() {
    const { one } = this.random;
    const pod = one(...this.pods.values());
    const relabel = (metadata) =>
      this.write("MODIFIED", { ...pod, metadata: { ...pod.metadata, ...metadata } });
    const step = one(
      "add",
      "add",
      "add",
      "copy",
      "copy",
      "delete",
      "terminate",
      "relabel",
      "node",
      "restart",
    );
    if (step === "restart") this.restart();
    else if (step === "node") this.changeNode();
    else if (step === "add" || !pod) this.add(this.random.pod({ priority: one(0, 0, 1, 2) }));
    else if (step === "copy") this.add({ ...pod, spec: { ...pod.spec, nodeName: undefined } });
    else if (step === "delete") this.write("DELETED", pod);
    else if (step === "relabel") relabel({ labels: this.random.pod().metadata.labels });
    else if (pod.spec.nodeName) relabel({ deletionTimestamp: "now" });
  }

  add(pod) {
    const { namespace, labels } = pod.metadata;
    const name = `p${this.random.podCount++}`;
    this.write("ADDED", { ...pod, metadata: { namespace, labels, name, uid: name } });
  }

  changeNode() {
    const known = this.random.one(...this.random.nodes);
    const { name } = known.metadata;
    const object = { ...this.random.node(name), status: known.status };
    const type = this.random.one("MODIFIED", "MODIFIED", "DELETED");
    if (type === "DELETED") this.nodes.delete(name);
    else this.nodes.set(name, object);
    this.running.scheduler.onNode({ type, object });
    this.mayLag = true;
  }

  /** Until the scheduler has seen all and does no more. Victims go, and so do pods that a nominee waits for. */
  async settle() {
    do {
      this.doomed = [];
      for (const [type, pod] of this.unseen.splice(0)) this.show(type, pod);
      await this.running.sent();
      const { nominated } = this.running;
      const awaited = this.waiting().flatMap(({ metadata }) => nominated.get(metadata.name) ?? []);
      for (const pod of this.pods.values()) {
        const isAwaited = pod.metadata.deletionTimestamp && awaited.includes(pod.spec.nodeName);
        if (isAwaited || this.doomed.includes(pod.metadata.uid)) this.write("DELETED", pod);
      }
    } while (this.unseen.length > 0);
  }

  waiting() {
    return [...this.pods.values()].filter(({ spec }) => !spec.nodeName);
  }
}

test("through changes, preemptions and restarts, no hard rule is broken and no pod waits that fits", async () => {
  const worlds = [];
  for (const random of randomClusters(1, Number(process.env.REDDWARF_CLUSTERS ?? 40))) {
    const world = new World(random);
    worlds.push(world);
    for (let step = 0; step < STEPS; step++) {
      world.change();
      await world.settle();
      for (const pod of world.mayLag ? [] : world.waiting()) {
        if (world.feasibleFor(pod).length > 0) world.faults.push(`${pod.metadata.name} waits, but fits`);
      }
      expect(world.faults.map((fault) => `${random.id}, step ${step}: ${fault}`)).toEqual([]);
    }
  }
  expect(worlds.filter(({ bindings }) => bindings > 3).length).toBeGreaterThan(worlds.length / 2);
  expect(worlds.filter(({ evictions }) => evictions > 0).length).toBeGreaterThan(worlds.length / 4);
});

import type { SchedulingClass } from "@reddwarf/client";
import {
  type ApiObject,
  controllerOf,
  keyOf,
  type LeaseSpec,
  mergePatch,
  type Json,
  Namespaces,
  type Node,
  type ObjectRef,
  type Pod,
  type Resource,
} from "@reddwarf/core";
import { CLASS_ANNOTATION } from "../classes/annotation";
import type { Classes } from "../classes/classes";
import type { Configuration } from "../config/configuration";
import { NodeScoresCache } from "../node-scores";
import { Placement } from "../placement";
import { presenceOf, shapeOf } from "../pod-shape";
import { Nominations } from "../preemption/nominations";
import { type Profile, profileOf } from "../profile";
import { type Resident, residentOf } from "../snapshot/resident";
import { Snapshot } from "../snapshot/snapshot";
import { SOURCES } from "../snapshot/sources";
import type { Step } from "./explanation";

/** How the scheduler is set up, which the API doesn't show. */
export interface Settings {
  readonly configuration: Configuration;
  readonly defaultBrand: string;
  /** Where SchedulingClasses are served, if not in their own group. */
  readonly apiGroup?: string;
}

/** The kinds that the scheduler reads besides nodes and pods. */
export const SURROUNDINGS = SOURCES.map(({ resource }) => resource);

/** A node's agent checks a pod that names its node, and takes no notice of the rest. */
const UNCHECKED_BY_AGENT = ["NodeUnschedulable", "TaintToleration", "PodTopologySpread", "InterPodAffinity"];
const AGENT_PROFILE = profileOf("", { disabledFilters: UNCHECKED_BY_AGENT, preempts: false });

/** The cluster as the scheduler would see it, made from lists. Changes to it stay in this process. */
export class ClusterView {
  readonly snapshot = new Snapshot();
  readonly nodes = new Map<string, Node>();
  /** The uids of pods that it is no use to evict: a DaemonSet's come straight back, and a manifest's don't exist. */
  readonly immovable = new Set<string>();
  /** The scheduler's, or what is known of it if there is none. Undefined if there is no telling. */
  lease: (ObjectRef & LeaseSpec) | undefined;
  private readonly nominations = new Nominations(this.snapshot);
  private readonly nodeScores = new NodeScoresCache();
  private readonly byName = new Map<string, Pod>();

  constructor(
    readonly settings: Settings,
    readonly classes: Classes,
    nodes: readonly Node[],
    readonly pods: readonly Pod[],
  ) {
    for (const node of nodes) this.setNode(node);
    for (const pod of pods) this.addPod(pod);
  }

  /** Takes in an object of another kind that the scheduler reads. */
  add(resource: Resource<unknown>, object: ApiObject): void {
    const source = SOURCES.find((each) => each.resource === resource);
    source?.store(this.snapshot, { type: "ADDED", object });
    if (resource === Namespaces && object.metadata.annotations?.[CLASS_ANNOTATION] !== undefined)
      this.classes.setNamespace(object.metadata);
  }

  async addClass(object: ApiObject): Promise<void> {
    (await import("../classes/check")).store(this.classes, {
      type: "ADDED",
      object: object as SchedulingClass,
    });
  }

  /** So that a pod doesn't stand in its own way. */
  forget({ metadata: { uid } }: Pod): void {
    this.nominations.remove(uid);
    this.snapshot.removePod(uid);
  }

  profileFor({ spec }: Pod): Profile | undefined {
    return this.settings.configuration.profiles.find(({ name }) => name === spec.schedulerName);
  }

  placementOf(pod: Pod): Placement {
    const { profiles } = this.settings.configuration;
    const profile = isPreassigned(pod)
      ? AGENT_PROFILE
      : (this.profileFor(pod) ?? profiles[0] ?? profileOf(""));
    const shape = shapeOf(isPreassigned(pod) ? pod : this.withClass(pod), this.settings.defaultBrand);
    this.nominations.showTo(shape.priority);
    return new Placement(shape, profile, this.snapshot, this.nodeScores.for(shape, profile));
  }

  /** Runs `trial` as if a step had been taken for a pod on a node, and leaves the view as it was. */
  supposing<T>({ podPatch, nodePatch, evict = [] }: Step, pod: Pod, node: Node, trial: (pod: Pod) => T): T {
    const evicted = evict.flatMap((ref) => this.residentNamed(keyOf(ref)) ?? []);
    for (const { uid } of evicted) this.snapshot.removePod(uid);
    if (nodePatch) this.setNode(patched(node, nodePatch));
    try {
      return trial(podPatch ? patched(pod, podPatch) : pod);
    } finally {
      if (nodePatch) this.setNode(node);
      for (const resident of evicted) this.snapshot.addPod(resident);
    }
  }

  addPod(pod: Pod): void {
    const { metadata, spec, status } = pod;
    this.byName.set(keyOf(metadata), pod);
    if (controllerOf(pod)?.kind === "DaemonSet") this.immovable.add(metadata.uid);
    if (spec.nodeName)
      this.snapshot.addPod(residentOf(pod, spec.nodeName, this.classes.applyToBound(presenceOf(pod))));
    else if (status.nominatedNodeName && !metadata.deletionTimestamp && this.profileFor(pod))
      this.nominations.add(residentOf(this.withClass(pod), status.nominatedNodeName));
  }

  /** A class that is missing is a hold, and the nodes are then judged without it. */
  private withClass(pod: Pod): Pod {
    return this.classes.apply(pod).pod ?? pod;
  }

  private residentNamed(key: string): Resident | undefined {
    return this.snapshot.pods.get(this.byName.get(key)?.metadata.uid ?? "");
  }

  private setNode(node: Node): void {
    this.nodes.set(node.metadata.name, node);
    this.snapshot.setNode(node);
  }
}

/** A pod that is yet to be made, and that will bypass the scheduler. */
export function isPreassigned({ metadata, spec }: Pod): boolean {
  return Boolean(spec.nodeName) && !metadata.resourceVersion;
}

export function patched<T extends object>(object: T, patch: object): T {
  return mergePatch(object as Json, patch as Json) as T;
}

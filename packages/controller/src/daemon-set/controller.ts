import { type ControllerContext, type Outcome, runController, type Trigger, trigger } from "@reddwarf/client";
import {
  type ControllerRevision,
  ControllerRevisions,
  type DaemonSet,
  DaemonSets,
  DEFAULT_BRAND,
  isPodFinished,
  keyOf,
  Nodes,
  type Pod,
  Pods,
  RuntimeClasses,
} from "@reddwarf/core";
import { History } from "../controller-revision/history";
import { REVISION_LABEL, revisionOf } from "../controller-revision/plan";
import type { ControllerOptions } from "../options";
import { hashOf } from "../shared/hash";
import { Ownership } from "../shared/ownership";
import { againAt, restAfter, soonestAfter } from "../shared/pace";
import { PodWriter } from "../shared/pod-writer";
import { nextAvailableAtMs } from "../shared/pods";
import { Replacements } from "../shared/replacements";
import { writeStatus } from "../shared/status";
import { changesFit, fitFor, nodeOf } from "./placement";
import { type Observed, plan } from "./plan";
import { postsOf } from "./posts";
import { statusOf } from "./status";

const KIND = { resource: DaemonSets, hashLabel: REVISION_LABEL };
const REPLACEMENT_BACKOFF = { firstMs: 1000, maxMs: 300_000 };

export function runDaemonSets(
  context: ControllerContext,
  { defaultBrand = DEFAULT_BRAND }: ControllerOptions,
): Promise<void> {
  const ownership = new Ownership(DaemonSets, Pods, context);
  const history = new History(KIND, context);
  const reconciler = new Reconciler(ownership, history, defaultBrand, context);
  return runController(
    {
      name: "daemon-set",
      for: DaemonSets,
      owns: [Pods, ControllerRevisions],
      watches: [ownership.orphanTrigger(), history.orphanTrigger(), ...fitTriggers(context)],
      concurrency: 16,
      reconcile: (set, key) => reconciler.reconcile(set, key),
    },
    context,
  );
}

function fitTriggers({ watchSet }: ControllerContext): Trigger[] {
  const sets = watchSet.watch(DaemonSets).cache;
  const everySet = () => sets.list().map(({ metadata }) => keyOf(metadata));
  return [
    trigger(Nodes, ({ object, previous }) => (previous && !changesFit(previous, object) ? [] : everySet())),
    trigger(RuntimeClasses, everySet),
  ];
}

class Reconciler {
  private readonly writer;
  private readonly replacements = new Replacements(REPLACEMENT_BACKOFF);

  constructor(
    private readonly ownership: Ownership<DaemonSet, Pod>,
    private readonly history: History<DaemonSet>,
    private readonly defaultBrand: string,
    private readonly context: ControllerContext,
  ) {
    this.writer = new PodWriter(DaemonSets, context);
  }

  async reconcile(set: DaemonSet | undefined, key: string): Promise<Outcome> {
    await this.writer.catchUp(set, key);
    const latest = set && (await this.ownership.claim(set)) && (await this.history.record(set));
    if (!latest) return;

    const observed = this.observe(set, hashIn(latest));
    const { posts, hash, heldUntilMs, nowMs } = observed;
    const steps = plan(set, observed);
    for (const step of steps)
      if (step.op === "delete" && isPodFinished(step.pod)) this.noteEnd(set, step.pod, nowMs);
    try {
      await this.writer.apply(set, steps);
    } finally {
      const status = statusOf(set, steps.length > 0 ? this.observe(set, hash) : observed);
      await writeStatus(DaemonSets, set, status, this.context);
    }

    const pods = this.ownership.ownedBy(set);
    const inUse = new Set([hash, ...pods.map(revisionOf)]);
    await this.history.prune(set, (revision) => inUse.has(hashIn(revision)));
    await restAfter(posts.length, this.context.signal);
    return againAt(
      nextAvailableAtMs(pods, set.spec.minReadySeconds, nowMs),
      soonestAfter(nowMs, pods.filter(isPodFinished).map(heldUntilMs)),
    );
  }

  private observe(set: DaemonSet, hash: string): Observed {
    const { watchSet } = this.context;
    const runtimeClass = watchSet
      .watch(RuntimeClasses)
      .cache.get(set.spec.template.spec.runtimeClassName ?? "");
    const fitOf = fitFor(set, this.defaultBrand, runtimeClass);
    return {
      posts: postsOf(watchSet.watch(Nodes).cache.list(), fitOf, this.ownership.ownedBy(set)),
      hash,
      heldUntilMs: (pod) => this.replacements.heldUntilMs(placeOf(set, pod)),
      nowMs: Date.now(),
    };
  }

  private noteEnd(set: DaemonSet, pod: Pod, nowMs: number): void {
    this.replacements.note(placeOf(set, pod), nowMs);
    this.context.events.record(DaemonSets, set, {
      type: "Warning",
      reason: "FailedDaemonPod",
      message: `The pod on node ${nodeOf(pod) ?? ""} has ended, and is replaced`,
    });
  }
}

/** A change to the set may be the cure, so it ends the wait. */
const placeOf = (set: DaemonSet, pod: Pod) =>
  [set.metadata.uid, set.metadata.generation, nodeOf(pod)].join("/");

/** An adopted revision may have no label. */
const hashIn = (revision: ControllerRevision) => revisionOf(revision) ?? hashOf(revision.data);

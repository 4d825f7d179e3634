import {
  type ControllerContext,
  ignoreNotFound,
  type Outcome,
  runController,
  type Trigger,
  trigger,
} from "@reddwarf/client";
import {
  type ControllerRevision,
  ControllerRevisions,
  isPodFinished,
  keyOf,
  PersistentVolumeClaims,
  type Pod,
  Pods,
  type StatefulSet,
  StatefulSets,
} from "@reddwarf/core";
import { History } from "../controller-revision/history";
import { revisionOf, templateOf } from "../controller-revision/plan";
import { isNamespaceTerminating } from "../shared/errors";
import { inParallel } from "../shared/in-parallel";
import { byNamespace, Ownership } from "../shared/ownership";
import { againAt, restAfter, soonestAfter } from "../shared/pace";
import { PodWriter } from "../shared/pod-writer";
import { nextAvailableAtMs } from "../shared/pods";
import { Replacements } from "../shared/replacements";
import { writeStatus } from "../shared/status";
import { ClaimWriter } from "./claim-writer";
import { hasDoomedClaim, planClaims } from "./claims";
import { claimNameOf, identityLabels, ordinalOf, splitOrdinal } from "./identity";
import { type Observed, plan } from "./plan";
import { statusOf } from "./status";

const KIND = { resource: StatefulSets, hashLabel: "controller.kubernetes.io/hash" };
const REPLACEMENT_BACKOFF = { firstMs: 1000, maxMs: 30_000 };

export function runStatefulSets(context: ControllerContext): Promise<void> {
  const ownership = new Ownership(StatefulSets, Pods, context);
  const history = new History(KIND, context);
  const reconciler = new Reconciler(ownership, history, context);
  return runController(
    {
      name: "stateful-set",
      for: StatefulSets,
      owns: [Pods, ControllerRevisions],
      watches: [ownership.orphanTrigger(), history.orphanTrigger(), ...nameTriggers(context)],
      concurrency: 16,
      reconcile: (set, key) => reconciler.reconcile(set, key),
    },
    context,
  );
}

/** A pod or a claim that the set doesn't control may have a name that it needs. */
function nameTriggers({ watchSet }: ControllerContext): Trigger[] {
  const sets = watchSet.watch(StatefulSets).cache;
  const setsIn = sets.index(byNamespace);
  return [
    trigger(Pods, ({ type, object: { metadata } }) => {
      const name = type === "DELETED" && splitOrdinal(metadata.name)?.stem;
      return name ? [keyOf({ namespace: metadata.namespace, name })] : [];
    }),
    trigger(PersistentVolumeClaims, ({ object: { metadata } }) => {
      const stem = splitOrdinal(metadata.name)?.stem;
      const claimsIt = (set: StatefulSet) =>
        set.spec.volumeClaimTemplates?.some(
          (each) => claimNameOf(each.metadata.name, set.metadata.name) === stem,
        );
      return setsIn(metadata.namespace ?? "")
        .filter(claimsIt)
        .map((set) => keyOf(set.metadata));
    }),
  ];
}

class Reconciler {
  private readonly writer;
  private readonly claims;
  private readonly replacements = new Replacements(REPLACEMENT_BACKOFF);

  constructor(
    private readonly ownership: Ownership<StatefulSet, Pod>,
    private readonly history: History<StatefulSet>,
    private readonly context: ControllerContext,
  ) {
    this.writer = new PodWriter(StatefulSets, context);
    this.claims = new ClaimWriter(context);
  }

  async reconcile(set: StatefulSet | undefined, key: string): Promise<Outcome> {
    await this.writer.catchUp(set, key);
    const isMember = (pod: Pod) => splitOrdinal(pod.metadata.name)?.stem === set?.metadata.name;
    const latest = set && (await this.ownership.claim(set, isMember)) && (await this.history.record(set));
    if (!latest) return;

    await this.restoreLabels(set);
    const before = this.observe(set, latest);
    try {
      await this.act(set, before);
    } catch (error) {
      if (!isNamespaceTerminating(error)) throw error;
    } finally {
      await writeStatus(StatefulSets, set, statusOf(set, this.observe(set, latest)), this.context);
    }

    const { pods, current, update, heldUntilMs } = this.observe(set, latest);
    const inUse = new Set([current.name, update.name, ...pods.map(revisionOf)]);
    await this.history.prune(set, ({ metadata }) => inUse.has(metadata.name));
    await restAfter(pods.length, this.context.signal);
    return againAt(
      nextAvailableAtMs(pods, set.spec.minReadySeconds, before.nowMs),
      soonestAfter(before.nowMs, pods.filter(isPodFinished).map(heldUntilMs)),
    );
  }

  private observe(set: StatefulSet, latest: ControllerRevision): Observed {
    const update = { name: latest.metadata.name, template: set.spec.template };
    const settled = this.history.of(set).find(({ metadata }) => metadata.name === set.status.currentRevision);
    const template = settled && templateOf(settled);
    const claims = this.claims.of(set);
    return {
      pods: this.ownership.ownedBy(set),
      current: template ? { name: settled.metadata.name, template } : update,
      update,
      mustWait: (podName) => hasDoomedClaim(set, podName, claims),
      heldUntilMs: (pod) => this.replacements.heldUntilMs(placeOf(set, pod)),
      nowMs: Date.now(),
    };
  }

  /** Claims come first: a new pod needs its own, and a condemned pod must own its own before it goes. */
  private async act(set: StatefulSet, observed: Observed): Promise<void> {
    const steps = plan(set, observed);
    const newPods = steps.flatMap(({ op, pod }) => (op === "create" ? (pod.metadata.name ?? []) : []));
    await this.claims.apply(set, planClaims(set, observed.pods, newPods, this.claims.of(set)));
    for (const step of steps) {
      if (step.op === "delete" && isPodFinished(step.pod))
        this.replacements.note(placeOf(set, step.pod), observed.nowMs);
    }
    await this.writer.apply(set, steps);
  }

  /** An adopted pod may lack them. */
  private async restoreLabels(set: StatefulSet): Promise<void> {
    const { client, watchSet } = this.context;
    const labelsFor = (pod: Pod) => identityLabels(set, ordinalOf(pod));
    const lacksAny = (pod: Pod) =>
      Object.entries(labelsFor(pod)).some(([key, value]) => pod.metadata.labels?.[key] !== value);
    await inParallel(this.ownership.ownedBy(set).filter(lacksAny), async (pod) => {
      const patch = { metadata: { uid: pod.metadata.uid, labels: labelsFor(pod) } };
      await watchSet.watch(Pods).shows(await client.patch(Pods, pod.metadata, patch).catch(ignoreNotFound));
    });
  }
}

const placeOf = (set: StatefulSet, pod: Pod) => `${set.metadata.uid}/${pod.metadata.name}`;

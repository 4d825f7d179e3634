import { type DaemonSet, isPodFinished, type Pod } from "@reddwarf/core";
import { revisionOf } from "../controller-revision/plan";
import { amountOf } from "../shared/amounts";
import { type PodStep, STEPS_PER_PASS_MAX } from "../shared/pod-writer";
import { isPodActive, isPodAvailable } from "../shared/pods";
import { podFor } from "./placement";
import type { Post } from "./posts";

export interface Observed {
  readonly posts: readonly Post[];
  /** That of the latest revision. */
  readonly hash: string;
  /** Until when a pod that has ended stays, since those before it on its node ended too. */
  readonly heldUntilMs: (pod: Pod) => number;
  readonly nowMs: number;
}

/** What one node needs. */
interface Needs {
  readonly now: PodStep[];
  /** Whether it uses up some of `maxUnavailable`, or of `maxSurge`. */
  readonly isCharged?: boolean;
  /** The step that would begin its update. */
  readonly inTurn?: PodStep;
}

/** A node, with the pods that it keeps. */
interface Staffed {
  readonly post: Post;
  readonly latest: Pod | undefined;
  readonly outdated: Pod | undefined;
  readonly create: () => PodStep;
  readonly isAvailable: (pod: Pod | undefined) => boolean;
}

const remove = (pod: Pod): PodStep => ({ op: "delete", pod });

export function plan(set: DaemonSet, { posts, hash, heldUntilMs, nowMs }: Observed): PodStep[] {
  if (set.metadata.deletionTimestamp) return [];
  const { strategy, limit } = strategyOf(set, posts.filter(({ fit }) => fit === "wanted").length);
  const isAvailable = (pod: Pod | undefined) => !!pod && isPodAvailable(pod, set.spec.minReadySeconds, nowMs);

  const needs = posts.map((post): Needs => {
    const present = post.pods.filter(({ metadata }) => !metadata.deletionTimestamp);
    if (post.fit === "unwanted") return { now: present.map(remove) };
    const kept = present.filter(isPodActive).slice(0, strategy === surging ? Infinity : 1);
    const latest = kept.find((pod) => revisionOf(pod) === hash);
    const outdated = kept.find((pod) => revisionOf(pod) !== hash);
    const spare = present
      .filter((pod) => (isPodFinished(pod) ? heldUntilMs(pod) <= nowMs : pod !== latest && pod !== outdated))
      .map(remove);
    // A pod that could not be replaced is not updated either.
    if (post.fit === "tolerated") return { now: spare };
    const create = (): PodStep => ({ op: "create", pod: podFor(set, hash, post.node) });
    const own = strategy({ post, latest, outdated, create, isAvailable });
    return { ...own, now: [...spare, ...own.now] };
  });

  const room = Math.max(limit - needs.filter(({ isCharged }) => isCharged).length, 0);
  const updates = needs.flatMap(({ inTurn }) => inTurn ?? []).slice(0, room);
  return [...needs.flatMap(({ now }) => now), ...updates].slice(0, STEPS_PER_PASS_MAX);
}

function strategyOf({ spec: { updateStrategy } }: DaemonSet, wanted: number) {
  if (updateStrategy?.type === "OnDelete") return { strategy: filling, limit: 0 };
  const { maxSurge = 0, maxUnavailable = 1 } = updateStrategy?.rollingUpdate ?? {};
  const surge = amountOf(maxSurge, wanted, Math.ceil);
  if (surge > 0) return { strategy: surging, limit: surge };
  return { strategy: replacing, limit: Math.max(amountOf(maxUnavailable, wanted, Math.ceil), 1) };
}

/** A new pod waits until the last is gone, whose ports and files it may need. */
function filling({ post, create }: Staffed): Needs {
  return { now: post.pods.length === 0 ? [create()] : [] };
}

/** The old pod goes first. One that is unavailable anyway need not wait for its turn. */
function replacing(node: Staffed): Needs {
  const { latest, outdated, isAvailable } = node;
  if (!outdated) return { ...filling(node), isCharged: !isAvailable(latest) };
  return isAvailable(outdated)
    ? { now: [], inTurn: remove(outdated) }
    : { now: [remove(outdated)], isCharged: true };
}

/** The old pod stays until the new one beside it is available. */
function surging({ post, latest, outdated, create, isAvailable }: Staffed): Needs {
  const isVacant = !latest && !post.pods.some(isPodFinished);
  if (!outdated) return { now: isVacant ? [create()] : [] };
  if (isVacant) return isAvailable(outdated) ? { now: [], inTurn: create() } : { now: [create()] };
  return isAvailable(latest) || !isAvailable(outdated)
    ? { now: [remove(outdated)] }
    : { now: [], isCharged: true };
}

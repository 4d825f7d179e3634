// Adds a class's rules to a pod's, so that a node must satisfy both.
import type { SchedulingClass } from "@reddwarf/client";
import type { NodeAffinity, NodeSelectorTerm, Pod, PodAffinity, Toleration } from "@reddwarf/core";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

/** A copy for the scheduler's own use. The stored pod never changes. */
export function withRules(pod: Pod, rules: SchedulingClass["spec"]): Pod {
  const { spec } = pod;
  const [own, added] = [spec.affinity ?? {}, rules.affinity ?? {}];
  return {
    ...pod,
    spec: {
      ...spec,
      nodeSelector: { ...spec.nodeSelector, ...rules.nodeSelector },
      affinity: {
        nodeAffinity: both(own.nodeAffinity, added.nodeAffinity, joinNodeAffinities),
        podAffinity: both(own.podAffinity, added.podAffinity, joinPodAffinities),
        podAntiAffinity: both(own.podAntiAffinity, added.podAntiAffinity, joinPodAffinities),
      },
      tolerations: joined(spec.tolerations, rules.tolerations?.flatMap(withoutNoExecute)),
      topologySpreadConstraints: joined(spec.topologySpreadConstraints, rules.topologySpreadConstraints),
    },
  };
}

function both<T>(own: T | undefined, added: T | undefined, join: (own: T, added: T) => T): T | undefined {
  return own && added ? join(own, added) : (own ?? added);
}

function joined<T>(own: T[] | undefined, added: T[] | undefined): T[] | undefined {
  return both(own, added, (first, second) => [...first, ...second]);
}

function joinPodAffinities(own: PodAffinity, added: PodAffinity): PodAffinity {
  return {
    [REQUIRED]: joined(own[REQUIRED], added[REQUIRED]),
    [PREFERRED]: joined(own[PREFERRED], added[PREFERRED]),
  };
}

/** A node must meet one term of each side, so each pair of terms becomes one. */
function joinNodeAffinities(own: NodeAffinity, added: NodeAffinity): NodeAffinity {
  return {
    [REQUIRED]: both(own[REQUIRED], added[REQUIRED], (first, second) => ({
      nodeSelectorTerms: first.nodeSelectorTerms.filter(canMatch).flatMap((left) =>
        second.nodeSelectorTerms.filter(canMatch).map((right) => ({
          matchExpressions: joined(left.matchExpressions, right.matchExpressions),
          matchFields: joined(left.matchFields, right.matchFields),
        })),
      ),
    })),
    [PREFERRED]: joined(own[PREFERRED], added[PREFERRED]),
  };
}

/** An empty term matches no node. */
function canMatch({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): boolean {
  return matchExpressions.length + matchFields.length > 0;
}

/** Eviction knows nothing of classes, and would take the pod off a node with such a taint at once. */
function withoutNoExecute(toleration: Toleration): Toleration[] {
  return (["NoSchedule", "PreferNoSchedule"] as const)
    .filter((effect) => (toleration.effect ?? effect) === effect)
    .map((effect) => ({ ...toleration, effect }));
}

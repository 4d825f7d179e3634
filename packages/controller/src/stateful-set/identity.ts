// What a pod of a StatefulSet keeps when it is replaced: its name, its host name and its claims.
import { type Draft, type Pod, type PodTemplateSpec, type StatefulSet, StatefulSets } from "@reddwarf/core";
import { REVISION_LABEL } from "../controller-revision/plan";
import { podFrom } from "../shared/pods";

/** A template, and the name of the ControllerRevision that holds it. */
export interface Version {
  readonly name: string;
  readonly template: PodTemplateSpec;
}

const NUMBERED = /^(.+)-(0|[1-9]\d{0,9})$/;

/** Reads `web-2` as `web` and 2. */
export function splitOrdinal(name: string): { stem: string; ordinal: number } | undefined {
  const [, stem, digits] = NUMBERED.exec(name) ?? [];
  return stem ? { stem, ordinal: Number(digits) } : undefined;
}

export const ordinalOf = (pod: Pod) => splitOrdinal(pod.metadata.name)?.ordinal ?? NaN;
export const podNameOf = (set: StatefulSet, ordinal: number) => `${set.metadata.name}-${ordinal}`;
export const claimNameOf = (templateName: string, podName: string) => `${templateName}-${podName}`;

/** The ordinals that should have a pod: from `start`, and below `end`. */
export function rangeOf({ spec: { ordinals, replicas = 1 } }: StatefulSet): { start: number; end: number } {
  const start = ordinals?.start ?? 0;
  return { start, end: start + replicas };
}

export function isCondemned(set: StatefulSet, pod: Pod): boolean {
  const [{ start, end }, ordinal] = [rangeOf(set), ordinalOf(pod)];
  return ordinal < start || ordinal >= end;
}

export function identityLabels(set: StatefulSet, ordinal: number): Record<string, string> {
  return {
    "statefulset.kubernetes.io/pod-name": podNameOf(set, ordinal),
    "apps.kubernetes.io/pod-index": String(ordinal),
  };
}

export function podFor(set: StatefulSet, ordinal: number, { name: revision, template }: Version): Draft<Pod> {
  const name = podNameOf(set, ordinal);
  const { metadata } = podFrom(template, StatefulSets, set);
  const labels = { ...metadata.labels, ...identityLabels(set, ordinal), [REVISION_LABEL]: revision };
  const claimed = (set.spec.volumeClaimTemplates ?? []).map(({ metadata: claim }) => ({
    name: claim.name,
    persistentVolumeClaim: { claimName: claimNameOf(claim.name, name) },
  }));
  const others = (template.spec.volumes ?? []).filter((volume) =>
    claimed.every((each) => each.name !== volume.name),
  );
  return {
    metadata: { ...metadata, name, labels },
    spec: {
      ...template.spec,
      hostname: name,
      subdomain: set.spec.serviceName,
      volumes: [...claimed, ...others],
    },
  };
}

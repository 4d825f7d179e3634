import { jsonEqual, type PodTemplateSpec } from "@reddwarf/core";
import { hashOf } from "../shared/hash";

export const HASH_LABEL = "pod-template-hash";

export function templateHash(template: PodTemplateSpec, collisionCount = 0): string {
  return hashOf([withHash(template, undefined), collisionCount]);
}

export function isSameTemplate(left: PodTemplateSpec, right: PodTemplateSpec): boolean {
  return jsonEqual(withHash(left, undefined), withHash(right, undefined));
}

export function withHash(template: PodTemplateSpec, hash: string | undefined): PodTemplateSpec {
  const { [HASH_LABEL]: _earlier, ...others } = template.metadata?.labels ?? {};
  const labels = hash ? { ...others, [HASH_LABEL]: hash } : others;
  return { ...template, metadata: { ...template.metadata, labels } };
}

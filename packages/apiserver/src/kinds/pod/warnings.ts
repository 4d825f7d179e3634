import type { Container, PodSpec, ResourceRequirements } from "@reddwarf/core";
import { repeatFinder } from "../../validation/rules";
import { unsupportedFieldWarnings } from "../unsupported";

/** A canonical quantity is a fraction only with the suffix m, once it has been rounded. */
export function fractionWarnings(
  resources: ResourceRequirements | undefined,
  names: readonly string[],
): string[] {
  const warnings = [];
  for (const side of ["limits", "requests"] as const) {
    for (const name of names) {
      const amount = resources?.[side]?.[name];
      if (amount?.endsWith("m"))
        warnings.push(
          `resources.${side}[${name}]: "${amount}" is not a whole number of bytes; m means thousandths`,
        );
    }
  }
  return warnings;
}

/** What nothing acts on, and what is valid but hardly meant. */
export function podSpecWarnings(spec: PodSpec, path: string): string[] {
  const warnings = unsupportedFieldWarnings(spec, path);
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0)
    warnings.push(`${path}.terminationGracePeriodSeconds: a negative period is taken as 1 second`);
  if (spec.affinity ?? spec.topologySpreadConstraints)
    for (const [place, rules] of rulesAboutPods(spec))
      if (rules.some(({ labelSelector }) => !labelSelector))
        warnings.push(`${path}.${place}: a rule without a labelSelector matches no pod`);
  const isRepeat = repeatFinder();
  spec.imagePullSecrets?.forEach(({ name }, index) => {
    if (!name || isRepeat(name))
      warnings.push(`${path}.imagePullSecrets[${index}].name: is empty or repeated`);
  });
  for (const list of ["initContainers", "containers"] as const) {
    spec[list]?.forEach((container, index) => {
      for (const mistake of likelyMistakes(container)) warnings.push(`${path}.${list}[${index}].${mistake}`);
    });
  }
  return warnings;
}

function rulesAboutPods({ affinity, topologySpreadConstraints = [] }: PodSpec) {
  const inAffinity = (["podAffinity", "podAntiAffinity"] as const).map((name) => {
    const {
      requiredDuringSchedulingIgnoredDuringExecution: required = [],
      preferredDuringSchedulingIgnoredDuringExecution: preferred = [],
    } = affinity?.[name] ?? {};
    return [
      `affinity.${name}`,
      [...required, ...preferred.map(({ podAffinityTerm }) => podAffinityTerm)],
    ] as const;
  });
  return [...inAffinity, ["topologySpreadConstraints", topologySpreadConstraints] as const];
}

function* likelyMistakes({ resources, env }: Container): Generator<string> {
  yield* fractionWarnings(resources, ["memory", "ephemeral-storage"]);
  if (!env) return;
  const isRepeat = repeatFinder();
  for (const [index, { name, value }] of env.entries()) {
    // Building on the earlier value, as in PATH=$(PATH):/opt, is deliberate.
    if (isRepeat(name) && !value?.includes(`$(${name})`))
      yield `env[${index}]: hides an earlier definition of "${name}"`;
  }
}

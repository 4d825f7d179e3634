import type { Container, PodSpec } from "@reddwarf/core";
import { repeatFinder } from "../../validation/rules";
import { unsupportedFieldWarnings } from "../unsupported";

/** A canonical quantity is a fraction only with this suffix, once it has been rounded. */
const isFraction = (amount: string | undefined) => amount?.endsWith("m");

/** What nothing acts on, and what is valid but hardly meant. */
export function podSpecWarnings(spec: PodSpec, path: string): string[] {
  const warnings = unsupportedFieldWarnings(spec, path);
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0)
    warnings.push(`${path}.terminationGracePeriodSeconds: a negative period is taken as 1 second`);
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

function* likelyMistakes({ resources, env }: Container): Generator<string> {
  for (const side of ["limits", "requests"] as const) {
    for (const name of ["memory", "ephemeral-storage"]) {
      const amount = resources?.[side]?.[name];
      if (isFraction(amount))
        yield `resources.${side}[${name}]: "${amount}" is not a whole number of bytes; m means thousandths`;
    }
  }
  if (!env) return;
  const isRepeat = repeatFinder();
  for (const [index, { name, value }] of env.entries()) {
    // Building on the earlier value, as in PATH=$(PATH):/opt, is deliberate.
    if (isRepeat(name) && !value?.includes(`$(${name})`))
      yield `env[${index}]: hides an earlier definition of "${name}"`;
  }
}

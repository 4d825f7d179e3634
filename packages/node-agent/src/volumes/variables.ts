import type { Container, EnvFromSource, EnvVarSource } from "@reddwarf/core";
import { expandVariables } from "../pods/environment";
import { fieldValue, type PodFacts, resourceValue } from "./downward";
import type { Reference } from "./object-watches";
import type { Sources } from "./sources";

type Use = Reference & { readonly optional?: boolean; readonly key?: string };

/** `env` lies over `envFrom`, and that over the given variables. Each can refer to those before it. */
export function containerVariables(
  container: Container,
  given: ReadonlyMap<string, string>,
  facts: PodFacts,
  sources: Sources,
): Map<string, string> {
  const variables = new Map(given);
  for (const source of container.envFrom ?? []) {
    const use = wholeUse(source);
    for (const [key, value] of (use && sources.entries(use, use.optional)?.values) ?? []) {
      variables.set((source.prefix ?? "") + key, value.toString());
    }
  }
  for (const { name, value = "", valueFrom } of container.env ?? []) {
    const text = valueFrom
      ? valueOf(valueFrom, container, facts, sources)
      : expandVariables(value, variables);
    if (text !== undefined) variables.set(name, text);
  }
  for (const [name, text] of variables) {
    if (text.includes("\0")) throw new Error(`the variable ${name} holds a NUL byte, which no variable can`);
  }
  return variables;
}

export function referencesOfVariables({ env = [], envFrom = [] }: Container): Reference[] {
  return [...envFrom.map(wholeUse), ...env.map(({ valueFrom = {} }) => keyUse(valueFrom))].filter(
    (use) => use !== undefined,
  );
}

function valueOf(source: EnvVarSource, { name }: Container, facts: PodFacts, sources: Sources) {
  const { fieldRef, resourceFieldRef } = source;
  if (fieldRef) return fieldValue(fieldRef, facts);
  if (resourceFieldRef) {
    return resourceValue(
      { ...resourceFieldRef, containerName: resourceFieldRef.containerName || name },
      facts,
    );
  }
  const use = keyUse(source);
  if (!use) throw new Error(`this node can't take a variable from ${Object.keys(source).join()}`);
  const { kind, key = "", optional } = use;
  const value = sources.entries(use, optional)?.values.get(key);
  if (value || optional) return value?.toString();
  throw new Error(`couldn't find key ${key} in ${kind} ${facts.pod.metadata.namespace ?? ""}/${use.name}`);
}

function wholeUse({ configMapRef, secretRef }: EnvFromSource): Use | undefined {
  if (configMapRef) return { kind: "ConfigMap", name: "", ...configMapRef };
  return secretRef && { kind: "Secret", name: "", ...secretRef };
}

function keyUse({ configMapKeyRef, secretKeyRef }: EnvVarSource): Use | undefined {
  return wholeUse({ configMapRef: configMapKeyRef, secretRef: secretKeyRef });
}

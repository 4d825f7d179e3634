// The CRDs of several kinds. This file needs no zod, so it also serves kinds made by another copy of the library.
import { setTimeout } from "node:timers/promises";
import { CustomResourceDefinitions, findCondition, qualifiedName } from "@reddwarf/core";
import type { Client } from "../client";
import type { Kind } from "./define-kind";

export type Definable = Kind<unknown>;
type Definition = ReturnType<Definable["definition"]>;

const ESTABLISHED_MS_MAX = 30_000;

export function isKind(value: unknown): value is Definable {
  return typeof (value as Partial<Definable> | null | undefined)?.definition === "function";
}

/** In the order of their names, with the versions of one kind in one CRD. Throws a TypeError at a mistake. */
export function definitionsOf(kinds: Iterable<Definable>): Definition[] {
  const byName = new Map<string, Definition>();
  for (const kind of new Set(kinds)) {
    const definition = definitionOf(kind);
    const versions = byName.get(qualifiedName(kind))?.spec.versions;
    if (!versions) byName.set(qualifiedName(kind), definition);
    else if (versions.every(({ name }) => name !== kind.version)) versions.push(...definition.spec.versions);
    else throw new TypeError(`${qualifiedName(kind)} is defined twice in version ${kind.version}`);
  }
  for (const [name, { spec }] of byName) {
    if (spec.versions.filter(({ storage }) => storage).length !== 1)
      throw new TypeError(`exactly one version of ${name} must be stored: give the others isStored: false`);
  }
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, definition]) => definition);
}

function definitionOf(kind: Definable): Definition {
  try {
    return kind.definition();
  } catch (cause) {
    throw new TypeError(`${kind.kind}: ${(cause as Error).message}`, { cause });
  }
}

/** Applies the kinds' CRDs, and resolves once the server serves them. */
export async function installKinds(client: Client, kinds: Iterable<Definable>): Promise<void> {
  const deadline = Date.now() + ESTABLISHED_MS_MAX;
  for (const { metadata, spec } of definitionsOf(kinds)) {
    const ref = { name: metadata.name ?? "" };
    let { status } = await client.apply(CustomResourceDefinitions, { metadata: ref, spec }, { force: true });
    while (findCondition(status.conditions, "Established")?.status !== "True") {
      const names = findCondition(status.conditions, "NamesAccepted");
      if (names?.status === "False" || Date.now() > deadline)
        throw new Error(`${ref.name} is not being served: ${names?.message ?? "the server doesn't say why"}`);
      await setTimeout(50);
      ({ status } = await client.get(CustomResourceDefinitions, ref));
    }
  }
}

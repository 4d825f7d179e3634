// kube-scheduler's extender protocol: what is sent, and what the answers may hold.
import { type ApiObject, isJsonObject, type Node, type Pod } from "@reddwarf/core";

/** The extender is alive, and has said that it can't handle this one pod. */
export class Declined extends Error {}

/** The pods to evict from one node. */
export interface Victims<P> {
  readonly pods: readonly P[];
  readonly violations: number;
}

const TEXT_LENGTH_MAX = 200;

export function nodesRequest(pod: Pod, names: readonly string[], nodes: readonly Node[] | undefined): object {
  return {
    Pod: bare(pod),
    Nodes: nodes ? { metadata: {}, items: nodes.map(bare) } : null,
    NodeNames: nodes ? null : names,
  };
}

export function preemptRequest(pod: Pod, offer: ReadonlyMap<string, Victims<Pod | string>>, byUid: boolean) {
  const entries = [...offer].map(([node, { pods, violations }]) => {
    const Pods = pods.map((victim) => (typeof victim === "string" ? { UID: victim } : bare(victim)));
    return [node, { Pods, NumPDBViolations: violations }] as const;
  });
  const victims = Object.fromEntries(entries);
  return {
    Pod: bare(pod),
    NodeNameToVictims: byUid ? null : victims,
    NodeNameToMetaVictims: byUid ? victims : null,
  };
}

export function bindRequest({ metadata: { name, namespace, uid } }: Pod, node: string): object {
  return { PodName: name, PodNamespace: namespace, PodUID: uid, Node: node };
}

/** Each offered node that it didn't pass, with its reason, which may be empty. */
export function readRefusals(answer: unknown, offered: readonly string[]): Map<string, string> {
  readError(answer);
  const nameOf = offeredName(offered);
  const items = listOf(fieldOf(fieldOf(answer, "Nodes") ?? {}, "items"));
  const names =
    fieldOf(answer, "NodeNames") ?? items.map((node) => fieldOf(fieldOf(node, "metadata"), "name"));
  const passed = new Set(listOf(names).map(nameOf));
  const reasons = new Map(
    ["FailedNodes", "FailedAndUnresolvableNodes"]
      .flatMap((field) => entriesOf(fieldOf(answer, field)))
      .map(([node, reason]) => [nameOf(node), textOf(reason)]),
  );
  return new Map(offered.filter((name) => !passed.has(name)).map((name) => [name, reasons.get(name) ?? ""]));
}

export function readScores(answer: unknown, offered: readonly string[]): Map<string, number> {
  const nameOf = offeredName(offered);
  return new Map(listOf(answer).map((entry) => [nameOf(fieldOf(entry, "Host")), countOf(entry, "Score")]));
}

/** The victims by their uids. */
export function readVictims(answer: unknown, offered: readonly string[]): Map<string, Victims<string>> {
  const nameOf = offeredName(offered);
  return new Map(
    entriesOf(fieldOf(answer, "NodeNameToMetaVictims")).map(([node, victims]) => {
      const pods = listOf(fieldOf(victims, "Pods")).map((pod) => textOf(fieldOf(pod, "UID")));
      return [nameOf(node), { pods, violations: countOf(victims, "NumPDBViolations") }];
    }),
  );
}

export function readError(answer: unknown): void {
  const error = textOf(fieldOf(answer, "Error") ?? "");
  if (error) throw new Declined(error);
}

/** kube-scheduler sends no `kind` either. `managedFields` are large, and none of our caches has them. */
function bare(object: ApiObject): object {
  const metadata = { ...object.metadata, managedFields: undefined };
  return { ...object, apiVersion: undefined, kind: undefined, metadata };
}

function offeredName(offered: readonly string[]): (name: unknown) => string {
  const names = new Set(offered);
  return (name) => {
    if (typeof name === "string" && names.has(name)) return name;
    throw new Error(`it answered with the node ${JSON.stringify(textOf(name))}, which it was not offered`);
  };
}

/** Go reads a field in any letter case, and extenders count on that. */
function fieldOf(object: unknown, name: string): unknown {
  if (!isJsonObject(object)) throw nonsense("an object");
  const key = Object.keys(object).find((each) => each.toLowerCase() === name.toLowerCase());
  return object[key ?? name] ?? undefined;
}

function entriesOf(value: unknown = {}): [string, unknown][] {
  if (isJsonObject(value)) return Object.entries(value);
  throw nonsense("an object");
}

function listOf(value: unknown): unknown[] {
  const list = value ?? [];
  if (Array.isArray(list)) return list;
  throw nonsense("a list");
}

function textOf(value: unknown): string {
  if (typeof value === "string") return value.slice(0, TEXT_LENGTH_MAX);
  throw nonsense("a string");
}

function countOf(object: unknown, name: string): number {
  const value = fieldOf(object, name) ?? 0;
  if (typeof value === "number" && Number.isInteger(value)) return value;
  throw nonsense("a whole number");
}

function nonsense(wanted: string): Error {
  return new Error(`its answer has something else where ${wanted} belongs`);
}

// The downward API: what a pod may be told about itself.
import {
  allContainers,
  type ObjectFieldSelector,
  type Pod,
  Quantity,
  type ResourceFieldSelector,
  type ResourceQuantities,
} from "@reddwarf/core";

export interface PodFacts {
  readonly pod: Pod;
  readonly node: { readonly address: string; readonly allocatable: ResourceQuantities };
  readonly podIp?: string;
}

const FIELDS = new Map<string, (facts: PodFacts) => string | undefined>([
  ["metadata.name", ({ pod }) => pod.metadata.name],
  ["metadata.namespace", ({ pod }) => pod.metadata.namespace],
  ["metadata.uid", ({ pod }) => pod.metadata.uid],
  ["metadata.labels", ({ pod }) => printMap(pod.metadata.labels)],
  ["metadata.annotations", ({ pod }) => printMap(pod.metadata.annotations)],
  ["spec.nodeName", ({ pod }) => pod.spec.nodeName],
  ["spec.host", ({ pod }) => pod.spec.nodeName],
  ["spec.serviceAccountName", ({ pod }) => pod.spec.serviceAccountName],
  ["status.hostIP", ({ node }) => node.address],
  ["status.hostIPs", ({ node }) => node.address],
  ["status.podIP", ({ podIp }) => podIp],
  ["status.podIPs", ({ podIp }) => podIp],
]);

const SHORT_ESCAPES = new Map(
  Object.entries({
    a: "\x07",
    b: "\b",
    f: "\f",
    n: "\n",
    r: "\r",
    t: "\t",
    v: "\v",
    '"': '"',
    "\\": "\\",
  }).map(([letter, character]) => [character, `\\${letter}`]),
);

export function fieldValue({ fieldPath }: ObjectFieldSelector, facts: PodFacts): string {
  const [, map, key = ""] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(fieldPath) ?? [];
  if (map === "labels" || map === "annotations") {
    return new Map(Object.entries(facts.pod.metadata[map] ?? {})).get(key) ?? "";
  }
  const read = FIELDS.get(fieldPath);
  if (!read) throw new Error(`the downward API has no field ${fieldPath}`);
  return read(facts) ?? "";
}

/** In units of the divisor, rounded up. Without a limit, a container has its pod's, or else all of the node. */
export function resourceValue(selector: ResourceFieldSelector, { pod, node }: PodFacts): string {
  const container = allContainers(pod.spec).find(({ name }) => name === selector.containerName);
  if (!container) throw new Error(`the pod has no container "${selector.containerName ?? ""}"`);
  const [, side, name = ""] = /^(limits|requests)\.(.+)$/.exec(selector.resource) ?? [];
  if (!side) throw new Error(`the downward API has no resource ${selector.resource}`);
  const lists =
    side === "limits"
      ? [container.resources?.limits, pod.spec.resources?.limits, node.allocatable.toResourceList()]
      : [container.resources?.requests];
  const amountOf = (text: string | undefined) =>
    Quantity.parse(text ?? 0)[name === "cpu" ? "millis" : "units"];
  const amount = lists.map((list) => amountOf(list?.[name])).find((each) => each > 0n) ?? 0n;
  const divisor = amountOf(selector.divisor) || amountOf("1");
  return String((amount + divisor - 1n) / divisor);
}

function printMap(map: Readonly<Record<string, string>> = {}): string {
  return Object.keys(map)
    .sort()
    .map((key) => `${key}=${quote(map[key] ?? "")}`)
    .join("\n");
}

/** As a string literal of Go, which is how programs parse these files. */
function quote(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, digits] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return SHORT_ESCAPES.get(character) ?? `\\${letter}${code.toString(16).padStart(digits, "0")}`;
  });
  return `"${escaped}"`;
}

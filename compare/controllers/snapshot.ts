// A namespace's objects, less what is chosen by chance: ids, hashes, generated names, addresses, nodes and times.
import type { Client } from "@reddwarf/client";
import * as core from "@reddwarf/core";
import { sortedJson } from "../../packages/controller/src/shared/hash";
import { masked } from "../harness/essence";

const KINDS = [
  core.Deployments,
  core.ReplicaSets,
  core.ReplicationControllers,
  core.StatefulSets,
  core.DaemonSets,
  core.ControllerRevisions,
  core.CronJobs,
  core.Jobs,
  core.Pods,
  core.EndpointsResource,
  core.EndpointSlices,
  core.PersistentVolumeClaims,
  core.PersistentVolumes,
];

/** By kind, lists of objects in the order of their content. */
export async function snapshotOf(client: Client, namespace: string) {
  const lists = await Promise.all(
    KINDS.map(async (resource) => {
      const scope = resource.namespaced ? { namespace } : { labelSelector: `scenario=${namespace}` };
      const { items } = await client.list(resource, scope);
      return [resource.kind, items.map((item) => ({ ...item, kind: resource.kind }))];
    }),
  );
  const aliases = lists.flatMap(([, items]) => items.flatMap(aliasesIn));
  const normalized = (object) => {
    const text = aliases.reduce(
      (json, [from, to]) => json.replaceAll(from, to),
      JSON.stringify(essential(object)),
    );
    return sortedJson(masked(JSON.parse(text, withoutChance)));
  };
  return Object.fromEntries(
    lists.map(([kind, items]) => [
      kind,
      items
        .map(normalized)
        .sort(byNameThenContent)
        .map((text) => JSON.parse(text)),
    ]),
  );
}

function byNameThenContent(...texts: string[]) {
  const [left, right] = texts.map((text) => `${JSON.parse(text).metadata.name} ${text}`);
  return left < right ? -1 : Number(left > right);
}

/** What to write for an object's hash, or for its generated name. */
function aliasesIn({ kind, metadata: { name, generateName, labels = {}, annotations = {} }, revision }) {
  if (kind === "ReplicaSet" && labels["pod-template-hash"])
    return [[labels["pod-template-hash"], `hash${annotations["deployment.kubernetes.io/revision"]}`]];
  if (kind === "ControllerRevision") return [[name.split("-").at(-1), `hash${revision}`]];
  const isGenerated = generateName && name.length === generateName.length + 5;
  return isGenerated ? [[`-${name.slice(-5)}"`, '-generated"']] : [];
}

function essential({ metadata: { generation, ...metadata }, ...object }) {
  // The agent writes a pod's status, and the number of writes to a ReplicaSet depends on timing.
  if (object.kind === "Pod") {
    const status = { phase: object.status.phase, isReady: core.isPodReady(object) };
    return { ...object, metadata, status };
  }
  if (!object.status?.observedGeneration) return { ...object, metadata };
  const { observedGeneration, ...status } = object.status;
  return { ...object, metadata, status: { ...status, generationsBehind: generation - observedGeneration } };
}

const UNORDERED = ["conditions", "endpoints", "addresses", "notReadyAddresses", "subsets", "ports"];

function withoutChance(key: string, value) {
  if (key === "managedFields") return undefined;
  if (key === "nodeName") return "NODE";
  if (typeof value === "string") return value.replace(/^10\.88\.\d+\.\d+$/, "POD-IP");
  if (!UNORDERED.includes(key) || !Array.isArray(value)) return value;
  const keyOf = (item) => item.type ?? sortedJson(masked(item));
  return value.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
}

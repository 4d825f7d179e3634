// What of an object is its author's, and what the cluster gave it.
import { type ApiObject, cloneJson, jsonEqual, type StoredMeta } from "@reddwarf/core";

type WithSpec = ApiObject & { spec?: Record<string, unknown>; status?: unknown };

/** Controllers keep their books in these. */
const BOOKKEEPING =
  /^(deployment\.kubernetes\.io\/|deprecated\.daemonset\.|pv\.kubernetes\.io\/|volume\.(beta\.)?kubernetes\.io\/(selected-node|storage-provisioner)|kubernetes\.io\/service-account\.uid)/;

/** Fields of a spec that are filled in after the create, and can't be emptied again. */
const ASSIGNED: Readonly<Record<string, readonly string[] | undefined>> = {
  Node: ["podCIDR", "podCIDRs"],
  PersistentVolume: ["claimRef"],
  PersistentVolumeClaim: ["volumeName"],
  Pod: ["nodeName", "ephemeralContainers"],
  Service: ["clusterIP", "clusterIPs"],
};

function annotationsOf({ annotations = {} }: StoredMeta, areBookkeeping: boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(annotations).filter(([name]) => BOOKKEEPING.test(name) === areBookkeeping),
  );
}

/** Without its status, and with only its names, labels and annotations for metadata. */
export function contentOf(object: ApiObject): ApiObject {
  const { metadata, status, ...content } = object as WithSpec;
  const { name, namespace, labels } = metadata;
  const annotations = annotationsOf(metadata, false);
  const own = {
    name,
    namespace,
    labels,
    annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
  };
  return { ...content, metadata: own as StoredMeta };
}

export function hasSameContent(one: ApiObject, other: ApiObject): boolean {
  return jsonEqual(contentOf(one), contentOf(other));
}

/** A namespace's `default` ServiceAccount, as the controller makes it. */
export function isBlankAccount(object: ApiObject): boolean {
  const { kind, apiVersion, metadata, ...rest } = contentOf(object);
  const isBare = Object.keys(rest).length === 0 && !metadata.labels && !metadata.annotations;
  return kind === "ServiceAccount" && metadata.name === "default" && isBare;
}

/** The present object with the content of an earlier one. */
export function withContentOf(earlier: ApiObject, current: ApiObject): ApiObject {
  const content = cloneJson(contentOf(earlier)) as WithSpec;
  const { spec, status, metadata } = current as WithSpec;
  for (const field of ASSIGNED[current.kind ?? ""] ?? [])
    if (content.spec && spec?.[field]) content.spec[field] = spec[field];
  const annotations = { ...content.metadata.annotations, ...annotationsOf(metadata, true) };
  const labels = content.metadata.labels;
  return {
    ...content,
    metadata: { ...metadata, managedFields: undefined, labels, annotations },
    status,
  } as WithSpec;
}

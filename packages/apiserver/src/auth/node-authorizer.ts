import {
  allContainers,
  claimNamesOf,
  NODE_LEASE_NAMESPACE,
  parseFieldSelector,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Pod,
  Pods,
  PROVISIONING_NODE_FIELD,
  provisioningNodeOfVolume,
  SelectorError,
} from "@reddwarf/core";
import { lookUp } from "../kinds/storage";
import type { Store } from "../store/store";
import { NODE_FIELD, storageKey, type StoredObject } from "../store/stored-object";
import { type Access, type ResourceAccess, resourcePathOf } from "./access";
import { NODE_RULES } from "./rbac/system-roles";
import { ruleAllows } from "./rbac/rules";

/**
 * Gives a node the rules of the role `system:node`, narrowed to itself, its pods and what those refer to.
 * What a write contains can't be seen from here: admission/node-restriction.ts looks at that.
 */
export class NodeAuthorizer {
  private readonly references = new WeakMap<StoredObject, ReadonlySet<string>>();

  constructor(private readonly store: Store) {}

  allows(node: string, access: Access): boolean {
    if ("path" in access) return false;
    return NODE_RULES.some((rule) => ruleAllows(rule, access)) && this.concerns(node, access);
  }

  private concerns(node: string, access: ResourceAccess): boolean {
    const { verb, resource, namespace, name = "" } = access;
    switch (resource) {
      case "nodes":
        // Routes to the pods of other nodes are made from their Node objects.
        return ["create", "get", "list", "watch"].includes(verb) || name === node;
      case "leases":
        return namespace === NODE_LEASE_NAMESPACE && (verb === "create" || name === node);
      case "pods":
        return this.concernsPods(node, access);
      case "secrets":
      case "configmaps":
      case "serviceaccounts":
        return this.isUsedOn(node, resource, namespace, name);
      case "persistentvolumeclaims":
      case "persistentvolumes":
        return this.concernsStorage(node, access);
      default:
        return true;
    }
  }

  private concernsPods(node: string, access: ResourceAccess): boolean {
    const { verb, namespace, name = "", fieldSelector = "" } = access;
    // A watch by name alone would go on to show a later pod of that name, on whichever node.
    if (verb === "list" || verb === "watch") return selectsNode(fieldSelector, NODE_FIELD, node);
    const pod = this.store.get(storageKey(Pods.plural, { namespace, name }));
    if (pod) return pod.field(NODE_FIELD) === node;
    // An agent must learn from a 404 that its pod is gone. Admission checks the pod that the write then finds.
    return verb !== "get" && resourcePathOf(access) !== "pods/eviction";
  }

  /** Those that its pods mount, and those that it provisions. admission/node-volumes.ts looks at its writes. */
  private concernsStorage(node: string, access: ResourceAccess): boolean {
    const { verb, resource, namespace, name = "", fieldSelector = "" } = access;
    if (verb === "list" || verb === "watch") return selectsNode(fieldSelector, PROVISIONING_NODE_FIELD, node);
    if (resource === PersistentVolumeClaims.plural) return this.isUsedOn(node, resource, namespace, name);
    const volume = lookUp(this.store, PersistentVolumes, { name });
    if (verb === "create" || !volume) return verb !== "get";
    if (provisioningNodeOfVolume(volume) === node) return true;
    const { claimRef: claim = {} } = volume.spec;
    return (
      verb === "get" && this.isUsedOn(node, PersistentVolumeClaims.plural, claim.namespace, claim.name ?? "")
    );
  }

  private isUsedOn(node: string, resource: string, namespace: string | undefined, name: string): boolean {
    if (!namespace || !name) return false;
    const fields = [{ field: NODE_FIELD, value: node, negated: false }];
    return this.store
      .select(Pods.plural, { namespace, fields })
      .some((pod) => this.referencesOf(pod).has(`${resource}/${name}`));
  }

  private referencesOf(pod: StoredObject): ReadonlySet<string> {
    let references = this.references.get(pod);
    if (!references) this.references.set(pod, (references = referencesIn(pod.parse() as Pod)));
    return references;
  }
}

function selectsNode(fieldSelector: string, nodeField: string, node: string): boolean {
  try {
    return parseFieldSelector(fieldSelector).some(
      ({ field, value, negated }) => field === nodeField && value === node && !negated,
    );
  } catch (error) {
    if (error instanceof SelectorError) return false;
    throw error;
  }
}

/** What a node needs in order to run a pod, each as `secrets/name`. */
function referencesIn(pod: Pod): Set<string> {
  const { spec } = pod;
  const references = new Set<string>();
  const add = (resource: string, name: string | undefined) => name && references.add(`${resource}/${name}`);
  add("serviceaccounts", spec.serviceAccountName);
  for (const name of claimNamesOf(pod)) add("persistentvolumeclaims", name);
  for (const { name } of spec.imagePullSecrets ?? []) add("secrets", name);
  for (const { env = [], envFrom = [] } of [...allContainers(spec), ...(spec.ephemeralContainers ?? [])]) {
    for (const { valueFrom } of env) {
      add("secrets", valueFrom?.secretKeyRef?.name);
      add("configmaps", valueFrom?.configMapKeyRef?.name);
    }
    for (const { secretRef, configMapRef } of envFrom) {
      add("secrets", secretRef?.name);
      add("configmaps", configMapRef?.name);
    }
  }
  for (const volume of spec.volumes ?? []) {
    add("secrets", volume.secret?.secretName);
    add("configmaps", volume.configMap?.name);
    for (const { secret, configMap } of volume.projected?.sources ?? []) {
      add("secrets", secret?.name);
      add("configmaps", configMap?.name);
    }
  }
  return references;
}

import { Namespaces } from "@reddwarf/core";
import { forbidden, notFound } from "../rest/errors";
import type { Store } from "../store/store";
import { storageKey } from "../store/stored-object";
import type { AdmissionPlugin } from "./admission";

const PERMANENT = ["default", "kube-system", "kube-public"];

/** Nothing is created in a namespace that is missing or being deleted. */
export function namespaceLifecycle(store: Store): AdmissionPlugin {
  return {
    mutate({ operation, resource, object, relyingOn }) {
      const { name, namespace } = object.metadata;
      if (operation === "delete" && resource === Namespaces && PERMANENT.includes(name)) {
        throw forbidden(resource, name, "this namespace may not be deleted");
      }
      if (operation !== "create" || !namespace) return;
      const stored = store.get(storageKey(Namespaces.plural, { name: namespace }));
      if (!stored) throw notFound(Namespaces, namespace);
      if (stored.shared.metadata.deletionTimestamp) {
        const message = `namespace ${namespace} is being terminated`;
        throw forbidden(resource, name, message, [
          { reason: "NamespaceTerminating", message, field: "metadata.namespace" },
        ]);
      }
      // So no object slips in behind the sweep of a namespace that another server has just marked.
      relyingOn.push(stored);
    },
  };
}

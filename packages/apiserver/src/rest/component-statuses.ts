// What `kubectl get componentstatuses` reads. Of the control plane's parts, an API server can ask only its store.
import { type ComponentCondition, type ComponentStatus, ComponentStatuses } from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import { keyFor } from "../kinds/storage";
import { isSelected } from "../store/cache/selection";
import type { Store } from "../store/store";
import { StoredObject } from "../store/stored-object";
import { notFound } from "./errors";
import { type Endpoint, objectReply } from "./request";
import { selectionOf } from "./selection";

const NAME = "redis";

const kind: Kind<ComponentStatus> = {
  resource: ComponentStatuses,
  columns: [
    { name: "Name", format: "name", description: "The part.", cell: ({ metadata }) => metadata.name },
    {
      name: "Status",
      description: "Whether it answers.",
      cell: ({ conditions }) => (conditions?.[0]?.status === "True" ? "Healthy" : "Unhealthy"),
    },
    { name: "Message", description: "Its answer.", cell: ({ conditions }) => conditions?.[0]?.message ?? "" },
    { name: "Error", description: "Why it doesn't.", cell: ({ conditions }) => conditions?.[0]?.error ?? "" },
  ],
};

export function componentStatusEndpoint(store: Store): Endpoint {
  return {
    resource: ComponentStatuses,
    shortNames: ["cs"],
    deprecation: "v1 ComponentStatus is deprecated: read /readyz?verbose",
    handlers: {
      async get({ name }) {
        if (name !== NAME) throw notFound(ComponentStatuses, name);
        return objectReply(kind, await examine(store));
      },
      async list(request) {
        const selection = selectionOf(kind, request);
        const items = [await examine(store)].filter((item) => isSelected(selection, item));
        return { type: "list", kind, page: { items, metadata: { resourceVersion: String(store.revision) } } };
      },
    },
  };
}

async function examine(store: Store): Promise<StoredObject> {
  const condition: ComponentCondition = await store.sync().then(
    () => ({ type: "Healthy", status: "True", message: "ok" }),
    (error: unknown) => ({ type: "Healthy", status: "False", error: (error as Error).message }),
  );
  const status = {
    kind: ComponentStatuses.kind,
    apiVersion: "v1",
    metadata: { name: NAME },
    conditions: [condition],
  };
  return StoredObject.of(keyFor(kind, status.metadata), 0, status as ComponentStatus, {});
}

import { apiVersionOf } from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import { fromStored } from "../kinds/storage";
import type { ListPage } from "../rest/request";
import { layoutOf } from "../store/metadata-layout";
import type { StoredObject } from "../store/stored-object";
import type { Form } from "./accept";

/** Writes a kind's objects as JSON, in one of the forms that a client can ask for. */
export interface Presenter {
  object(stored: StoredObject): Buffer;
  /** A list up to the bracket that opens its items. */
  listHead(metadata: ListPage["metadata"]): string;
  /** An item without its opening brace, which lets a stored object be used as it is. */
  itemTail(stored: StoredObject): Buffer;
  /** What a bookmark claims to be. */
  readonly typeMeta: { kind: string; apiVersion: string };
}

const META_VERSION = "meta.k8s.io/v1";
const PARTIAL = { kind: "PartialObjectMetadata", apiVersion: META_VERSION };

const encode = (value: object) => Buffer.from(JSON.stringify(value));
const headOf = (list: object, items: string) => `${JSON.stringify(list).slice(0, -1)},"${items}":[`;

export function presenterFor(kind: Kind, form: Form): Presenter {
  if (form.as === "table") return tables(kind, form.rowObject);
  if (form.as === "metadata") return form.dropsManagedFields ? LEAN_METADATA : METADATA;
  return form.dropsManagedFields && !kind.viewOf ? withoutManagedFields(kind) : wholeObjects(kind);
}

function wholeObjects(kind: Kind): Presenter {
  const typeMeta = { kind: kind.resource.kind, apiVersion: apiVersionOf(kind.resource) };
  const listHead = (metadata: object) =>
    headOf({ ...typeMeta, kind: kind.custom?.listKind ?? `${typeMeta.kind}List`, metadata }, "items");
  if (!kind.viewOf)
    return {
      typeMeta,
      listHead,
      object: ({ json }) => json,
      // Clients have no type of their own for a custom kind, so its items keep theirs.
      itemTail: (stored) => stored.json.subarray(kind.custom ? 1 : stored.metadataOffset),
    };
  return {
    typeMeta,
    listHead,
    object: (stored) => encode(fromStored(kind, stored)),
    itemTail: (stored) =>
      encode({ ...fromStored(kind, stored), kind: undefined, apiVersion: undefined }).subarray(1),
  };
}

function withoutManagedFields(kind: Kind): Presenter {
  const object = ({ json, metadataOffset }: StoredObject) => {
    const { managedStart, managedEnd } = layoutOf(json, metadataOffset);
    return Buffer.concat([json.subarray(0, managedStart), json.subarray(managedEnd)]);
  };
  return { ...wholeObjects(kind), object, itemTail: (stored) => object(stored).subarray(1) };
}

function metadataOnly({ dropsManagedFields }: Pick<Form, "dropsManagedFields">): Presenter {
  const [opening, closing] = [Buffer.from(`${JSON.stringify(PARTIAL).slice(0, -1)},`), Buffer.from("}")];
  const object = ({ json, metadataOffset }: StoredObject) => {
    const { end, managedStart, managedEnd } = layoutOf(json, metadataOffset);
    const rest = json.subarray(dropsManagedFields ? managedEnd : managedStart, end);
    return Buffer.concat([opening, json.subarray(metadataOffset, managedStart), rest, closing]);
  };
  return {
    typeMeta: PARTIAL,
    object,
    listHead: (metadata) => headOf({ ...PARTIAL, kind: "PartialObjectMetadataList", metadata }, "items"),
    itemTail: (stored) => object(stored).subarray(1),
  };
}

const METADATA = metadataOnly({ dropsManagedFields: false });
const LEAN_METADATA = metadataOnly({ dropsManagedFields: true });

function tables(kind: Kind, include: Form["rowObject"]): Presenter {
  const typeMeta = { kind: "Table", apiVersion: META_VERSION };
  const columnDefinitions = kind.columns.map(({ name, type = "string", format = "", description, wide }) => {
    return { name, type, format, description, priority: wide ? 1 : 0 };
  });
  const row = (stored: StoredObject) => {
    const object = fromStored(kind, stored);
    const nowMs = Date.now();
    const shown =
      include === "Object" ? object : include === "None" ? null : { ...PARTIAL, metadata: object.metadata };
    return { cells: kind.columns.map((column) => column.cell(object, nowMs)), object: shown };
  };
  return {
    typeMeta,
    object: (stored) =>
      encode({
        ...typeMeta,
        metadata: { resourceVersion: String(stored.revision) },
        columnDefinitions,
        rows: [row(stored)],
      }),
    listHead: (metadata) => headOf({ ...typeMeta, metadata, columnDefinitions }, "rows"),
    itemTail: (stored) => encode(row(stored)).subarray(1),
  };
}

// Takes objects through their kind's hooks, with no server, store or admission.
import { StatusError } from "@reddwarf/core";
import { planCreate } from "../../src/rest/create";
import { mainPart } from "../../src/rest/update";
import { validateObject } from "../../src/rest/validate";
import { normalize } from "../../src/schema/normalize";
import { structOf } from "../../src/schema/table";

const services = { admission: [] };

function read(kind, draft) {
  return normalize(structOf(kind.resource), JSON.parse(JSON.stringify(draft))).object;
}

export async function create(kind, { metadata, ...content }, warnings = new Set()) {
  const object = read(kind, { metadata: { name: "web", namespace: "default", ...metadata }, ...content });
  return (await planCreate(services, kind, object, { warnings }, true)).object;
}

/** `change` edits a copy of `old`. */
export async function update(kind, old, change, part = mainPart(kind)) {
  const draft = structuredClone(old);
  change(draft);
  const given = read(kind, draft);
  kind.setDefaults?.(given);
  const object = part.prepare(given, old, services);
  validateObject(kind, object, old, (root) => part.validate(object, old, root));
  return object;
}

/** Each cause of the refusal as "Reason path", or none if the write is accepted. */
export async function causesOf(write) {
  try {
    await write;
    return [];
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    const causes = error.details.causes.map(
      ({ reason, field }) => `${reason.replace("FieldValue", "")} ${field}`,
    );
    return [...new Set(causes)].sort();
  }
}

export function aPod({ metadata, container, ...spec } = {}) {
  return { metadata, spec: { containers: [{ name: "main", image: "app:1", ...container }], ...spec } };
}

export function aTemplate(fields) {
  return { ...aPod(fields), metadata: { labels: { app: "web" } } };
}

export function cellsOf(kind, object, nowMs = Date.parse(object.metadata.creationTimestamp)) {
  return Object.fromEntries(kind.columns.map((column) => [column.name, column.cell(object, nowMs)]));
}

// Takes objects through a kind's hooks as a write does, with no store and no admission.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { apiVersionOf, cloneJson, StatusError } from "@reddwarf/core";
import { parse } from "yaml";
import { BUILT_IN_KINDS } from "../../src/kinds/built-in";
import { planCreate } from "../../src/rest/create";
import { decodeObject } from "../../src/rest/decode";
import { mainPart, planUpdate, statusPart } from "../../src/rest/update";
import { ownWriteOptions } from "../../src/setup/seed";

export const readYaml = (path) => cloneJson(parse(readFileSync(join(__dirname, path), "utf8")));

export const SAMPLES = readYaml("samples.yaml");

export const kindOf = ({ kind, apiVersion }) =>
  BUILT_IN_KINDS.find(
    ({ resource }) => resource.kind === kind && (!apiVersion || apiVersionOf(resource) === apiVersion),
  );

export function sample(name) {
  const object = cloneJson(SAMPLES[name]);
  const { resource } = kindOf(object);
  const metadata = {
    name: "sample",
    namespace: resource.namespaced ? "kinds" : undefined,
    ...object.metadata,
  };
  return { ...object, apiVersion: apiVersionOf(resource), metadata };
}

/** A copy with a value at each path, such as `spec.ports.0.name`. Null takes a field away. */
export function changed(object, changes = {}) {
  const copy = cloneJson(object);
  for (const [path, value] of Object.entries(changes)) {
    const steps = path.split(".");
    steps.slice(0, -1).reduce((parent, step) => (parent[step] ??= {}), copy)[steps.at(-1)] = cloneJson(value);
  }
  return copy;
}

export const valueAt = (object, path) =>
  path.split(".").reduce((parent, step) => parent?.[step], object) ?? null;

const services = { admission: [], allocation: { serviceCidr: "10.96.0.0/16", isClaimed: () => false } };

const decode = (kind, value) =>
  decodeObject(kind.resource, { value, duplicateFields: [] }, ownWriteOptions());

function asServed(kind, { object }) {
  const stored = JSON.parse(JSON.stringify(object));
  return kind.viewOf ? kind.viewOf.fromStored(stored) : stored;
}

export async function create(draft) {
  const kind = kindOf(draft);
  return asServed(kind, await planCreate(services, kind, decode(kind, draft), ownWriteOptions()));
}

async function write(partOf, old, changes) {
  const kind = kindOf(old);
  const given = decode(kind, changed(old, changes));
  const mutation = await planUpdate(services, kind, { part: partOf(kind) }, given, old, ownWriteOptions());
  return mutation ? asServed(kind, mutation) : old;
}

export const update = (old, changes) => write(mainPart, old, changes);
export const updateStatus = (old, changes) => write(statusPart, old, changes);

/** Resolves with `{ object }`, or with `{ refused }`: the causes, such as `Required spec.ports`. */
export async function outcomeOf(writing) {
  try {
    return { object: await writing };
  } catch (error) {
    if (!(error instanceof StatusError) || error.code !== 422) throw error;
    const causes = error.details.causes.map(
      ({ reason, field }) => `${reason.replace("FieldValue", "")} ${field}`,
    );
    return { refused: [...new Set(causes)].sort() };
  }
}

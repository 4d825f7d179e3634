// Routes, as OpenAPI's paths and operations.
import { getOwn, type JsonObject, type Resource } from "@reddwarf/core";
import { patchMediaTypes } from "../patch/patch";
import { structOf } from "../schema/table";
import type { Schemas } from "./schemas";

export interface Route {
  readonly resource: Resource;
  readonly subresource?: string;
  /** The kind that is sent and answered. */
  readonly body: Resource;
  /** Of a custom kind. */
  readonly listKind?: string;
  readonly verbs: readonly string[];
}

const ANSWER_TYPES = ["application/json", "application/yaml"];
const BODY_TYPES = [...ANSWER_TYPES, "application/vnd.kubernetes.protobuf"];

const WRITE = { dryRun: "string", fieldManager: "string", fieldValidation: "string" };
const DELETE = { dryRun: "string", gracePeriodSeconds: "integer", propagationPolicy: "string" };
const SELECT = { labelSelector: "string", fieldSelector: "string", limit: "integer", continue: "string" };
const AT_REVISION = { resourceVersion: "string", resourceVersionMatch: "string" };
const WATCH = {
  watch: "boolean",
  allowWatchBookmarks: "boolean",
  sendInitialEvents: "boolean",
  timeoutSeconds: "integer",
};

interface VerbForm {
  readonly method: string;
  /** What `x-kubernetes-action` calls it. */
  readonly action: string;
  readonly onCollection?: boolean;
  readonly answersList?: boolean;
  readonly takes?: "object" | "Patch" | "DeleteOptions";
  /** The type of each query parameter. */
  readonly query: Record<string, string>;
}

const VERBS: Record<string, VerbForm> = {
  get: { method: "get", action: "get", query: {} },
  list: {
    method: "get",
    action: "list",
    onCollection: true,
    answersList: true,
    query: { ...SELECT, ...AT_REVISION, ...WATCH },
  },
  create: { method: "post", action: "post", onCollection: true, takes: "object", query: WRITE },
  update: { method: "put", action: "put", takes: "object", query: WRITE },
  patch: { method: "patch", action: "patch", takes: "Patch", query: { ...WRITE, force: "boolean" } },
  delete: { method: "delete", action: "delete", takes: "DeleteOptions", query: DELETE },
  deletecollection: {
    method: "delete",
    action: "deletecollection",
    onCollection: true,
    answersList: true,
    takes: "DeleteOptions",
    query: { ...SELECT, ...DELETE },
  },
};

export function groupPath({ group, version }: Resource): string {
  return group ? `apis/${group}/${version}` : `api/${version}`;
}

export function describePaths(routes: readonly Route[], schemas: Schemas): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const route of routes) {
    for (const form of route.verbs.flatMap((verb) => getOwn(VERBS, verb) ?? [])) {
      for (const path of pathsOf(route, form)) {
        const names = [...path.matchAll(/(?<=\{)\w+/g)].map(([name]) => name);
        paths[path] ??= { parameters: names.map((name) => parameter(name, "path", "string", schemas)) };
        paths[path][form.method] = operation(route, form, schemas);
      }
    }
  }
  return paths;
}

function pathsOf({ resource, subresource }: Route, { onCollection, action }: VerbForm): string[] {
  const everywhere = `/${groupPath(resource)}/${resource.plural}`;
  const collection = resource.namespaced
    ? `/${groupPath(resource)}/namespaces/{namespace}/${resource.plural}`
    : everywhere;
  if (subresource) return [`${collection}/{name}/${subresource}`];
  if (!onCollection) return [`${collection}/{name}`];
  return action === "list" ? [collection, everywhere] : [collection];
}

function parameter(name: string, where: "path" | "query", type: string, { dialect }: Schemas): JsonObject {
  return {
    name,
    in: where,
    required: where === "path" || undefined,
    ...(dialect === "v3" ? { schema: { type } } : { type }),
  };
}

function operation(
  { body, listKind }: Route,
  { action, answersList, takes, query }: VerbForm,
  schemas: Schemas,
): JsonObject {
  const { group, version, kind } = body;
  const struct = structOf(body);
  const answer = answersList ? schemas.ofList(struct, listKind) : schemas.ofStruct(struct);
  const request = takes && (takes === "object" ? answer : schemas.ofType(takes));
  const requestTypes =
    takes === "Patch" ? patchMediaTypes(struct) : struct.custom ? ANSWER_TYPES : BODY_TYPES;
  const parameters = Object.entries(query).map(([name, type]) => parameter(name, "query", type, schemas));
  const code = action === "post" ? "201" : "200";
  const extensions = {
    "x-kubernetes-action": action,
    "x-kubernetes-group-version-kind": { group, version, kind },
  };
  if (schemas.dialect === "v2") {
    return {
      consumes: request && requestTypes,
      produces: ANSWER_TYPES,
      parameters: request ? [{ name: "body", in: "body", schema: request }, ...parameters] : parameters,
      responses: { [code]: { description: "OK", schema: answer } },
      ...extensions,
    };
  }
  return {
    parameters,
    requestBody: request && { content: content(requestTypes, request) },
    responses: { [code]: { description: "OK", content: content(ANSWER_TYPES, answer) } },
    ...extensions,
  };
}

function content(mediaTypes: string[], schema: JsonObject): JsonObject {
  return Object.fromEntries(mediaTypes.map((mediaType) => [mediaType, { schema }]));
}

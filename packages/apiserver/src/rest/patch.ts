import { type ApiObject, getOwn, type JsonObject, type Resource, StatusError } from "@reddwarf/core";
import type { Application, FieldManager } from "../managed-fields/field-manager";
import { applyPatch, PATCH_TYPES, patchMediaTypes } from "../patch/patch";
import { structOf } from "../schema/table";
import { decodeObject, requireBody } from "./decode";
import { badRequest, invalid } from "./errors";
import { switchParameter, validateOptions, type WriteOptions } from "./options";
import type { ApiRequest, Body } from "./request";

/** Both functions return a fresh, normalized object. */
export interface Patch<T> {
  /** A server-side apply, which sets the result's `managedFields` itself. */
  readonly isApply: boolean;
  readonly change: (original: T) => T;
  /** For where there is no object yet. */
  readonly create?: () => T;
}

export async function readPatch<T extends ApiObject>(
  request: ApiRequest,
  resource: Resource<T>,
  fields: FieldManager<T>,
  options: WriteOptions,
): Promise<Patch<T>> {
  const type = getOwn(PATCH_TYPES, request.contentType);
  const accepted = patchMediaTypes(structOf(resource));
  if (!type || !accepted.includes(request.contentType)) {
    const message = `a patch's Content-Type must be one of ${accepted.join(", ")}`;
    throw new StatusError(415, "UnsupportedMediaType", message);
  }
  const { fieldManager: manager = "" } = options;
  const force = switchParameter(request.query, "force");
  validateOptions("PatchOptions", (root) => {
    if (type === "apply" && !manager) root.at("fieldManager").required("is required for apply patch");
    if (type !== "apply" && force !== undefined) root.at("force").forbidden("is only for an apply");
  });
  const body = await requireBody(request);
  if (type === "apply") {
    const application: Application = {
      config: configurationIn(body, resource, options),
      manager,
      force: force ?? false,
    };
    return {
      isApply: true,
      change: (live) => fields.applyTo(live, application),
      create: () => fields.applyTo(undefined, application),
    };
  }
  const change = (original: T) => {
    const value = applyPatch(type, original as unknown as JsonObject, body.value, structOf(resource));
    try {
      return decodeObject(resource, { ...body, value }, options);
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      throw invalid(resource, request.name, [
        { reason: "FieldValueInvalid", field: "patch", message: error.message },
      ]);
    }
  };
  return { isApply: false, change };
}

function configurationIn(body: Body, resource: Resource, options: WriteOptions): JsonObject {
  // A field that doesn't exist can't be owned, so it is refused whatever `fieldValidation` says.
  decodeObject(resource, { ...body, duplicateFields: [] }, { ...options, fieldValidation: "Strict" });
  if (body.duplicateFields.length > 0) decodeObject(resource, body, options);
  const { apiVersion, kind, metadata } = body.value as Partial<ApiObject>;
  if (!apiVersion || !kind) throw badRequest("a configuration that is applied needs its apiVersion and kind");
  if (metadata?.managedFields) throw badRequest("metadata.managedFields must be nil");
  return body.value as JsonObject;
}

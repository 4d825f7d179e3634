import { getOwn, type JsonObject, type Resource, StatusError } from "@reddwarf/core";
import { applyPatch, PATCH_TYPES } from "../patch/patch";
import { structOf } from "../schema/table";
import { decodeObject, requireBody } from "./decode";
import { invalid } from "./errors";
import type { WriteOptions } from "./options";
import type { ApiRequest } from "./request";

/** Reads a request's patch, and returns the function that applies it and normalizes the result. */
export async function readPatch<T>(
  request: ApiRequest,
  resource: Resource<T>,
  options: WriteOptions,
): Promise<(original: T) => T> {
  const type = getOwn(PATCH_TYPES, request.contentType);
  if (!type) {
    const message = `a patch's Content-Type must be one of ${Object.keys(PATCH_TYPES).join(", ")}`;
    throw new StatusError(415, "UnsupportedMediaType", message);
  }
  const { value: patch, duplicateFields } = await requireBody(request);
  return (original) => {
    const value = applyPatch(type, original as JsonObject, patch, structOf(resource));
    try {
      return decodeObject(resource, { value, duplicateFields }, options);
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      throw invalid(resource, request.name, [
        { reason: "FieldValueInvalid", field: "patch", message: error.message },
      ]);
    }
  };
}

// The query parameters that many verbs share.
import { MANAGER_LENGTH_MAX } from "../managed-fields/managers";
import { Field } from "../validation/field";
import { badRequest, invalid } from "./errors";
import type { ApiRequest, Caller } from "./request";

const FIELD_VALIDATIONS = ["Ignore", "Strict", "Warn"] as const;

export interface WriteOptions extends Caller {
  readonly dryRun: boolean;
  readonly fieldValidation: (typeof FIELD_VALIDATIONS)[number];
  readonly fieldManager: string | undefined;
  /** Which webhooks and policies are not asked: they have been, or the write is the server's own. */
  readonly skipsHooks?: "mutating" | "all";
  /** Whether the name of the new object was made from `generateName`. */
  readonly isNameGenerated?: boolean;
}

/** Refuses a request's options with 422, as if they were an object of that kind. */
export function validateOptions(kind: string, validate: (root: Field) => void): void {
  const causes = Field.collect(validate);
  if (causes.length > 0) throw invalid({ group: "meta.k8s.io", kind }, undefined, causes);
}

export function writeOptions(
  request: ApiRequest,
  optionsKind: string,
  dryRun = request.query.getAll("dryRun"),
): WriteOptions {
  const { user, userAgent, warnings, auditAnnotations, query } = request;
  const asked = query.get("fieldValidation") || "Warn";
  const fieldValidation = FIELD_VALIDATIONS.find((known) => known === asked);
  const fieldManager = query.get("fieldManager") || undefined;
  validateOptions(optionsKind, (root) => {
    if (dryRun.some((stage) => stage !== "All")) root.at("dryRun").notSupported(dryRun, ["All"]);
    if (!fieldValidation) root.at("fieldValidation").notSupported(asked, FIELD_VALIDATIONS);
    if (!fieldManager) return;
    if (fieldManager.length > MANAGER_LENGTH_MAX) root.at("fieldManager").tooLong(MANAGER_LENGTH_MAX);
    if (/\p{C}/u.test(fieldManager)) root.at("fieldManager").invalid(fieldManager, "must be printable");
  });
  return {
    user,
    userAgent,
    warnings,
    auditAnnotations,
    dryRun: dryRun.length > 0,
    fieldValidation: fieldValidation ?? "Warn",
    fieldManager,
  };
}

/** As in Kubernetes, any value but `false` and `0` turns a switch on. */
export function switchParameter(query: URLSearchParams, name: string): boolean | undefined {
  const text = query.get(name);
  return text === null ? undefined : text !== "0" && text.toLowerCase() !== "false";
}

export function integerParameter(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (!text) return undefined;
  if (!/^-?\d{1,19}$/.test(text))
    throw badRequest(`${name} must be an integer, but is ${JSON.stringify(text)}`);
  return Number(text);
}

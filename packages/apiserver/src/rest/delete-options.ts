import type { DeleteOptions } from "@reddwarf/core";
import { normalize, NormalizeError } from "../schema/normalize";
import { structNamed } from "../schema/table";
import { badRequest } from "./errors";
import { integerParameter, switchParameter, validateOptions } from "./options";
import type { ApiRequest } from "./request";

const POLICIES = ["Foreground", "Background", "Orphan"];

/** From the body, or without one, from the query. */
export async function readDeleteOptions(request: ApiRequest): Promise<DeleteOptions> {
  const struct = structNamed("DeleteOptions");
  const body = await request.body(struct);
  try {
    const given = body ? (normalize(struct, body.value).object as DeleteOptions) : fromQuery(request.query);
    if (given.kind && given.kind !== "DeleteOptions")
      throw badRequest(`the body is no DeleteOptions, but a ${given.kind}`);
    // A dry run that was asked for anywhere must never delete.
    return validateDeleteOptions({
      ...given,
      dryRun: [...(given.dryRun ?? []), ...request.query.getAll("dryRun")],
    });
  } catch (error) {
    throw error instanceof NormalizeError
      ? badRequest(`the body is no DeleteOptions: ${error.message}`)
      : error;
  }
}

function fromQuery(query: URLSearchParams): DeleteOptions {
  return {
    gracePeriodSeconds: integerParameter(query, "gracePeriodSeconds"),
    orphanDependents: switchParameter(query, "orphanDependents"),
    propagationPolicy: query.get("propagationPolicy") ?? undefined,
    preconditions: { uid: query.get("uid") ?? undefined },
  };
}

export function validateDeleteOptions(options: DeleteOptions): DeleteOptions {
  const { propagationPolicy: policy, orphanDependents } = options;
  validateOptions("DeleteOptions", (root) => {
    if (policy === undefined) return;
    const field = root.at("propagationPolicy");
    if (orphanDependents !== undefined) field.invalid(policy, "cannot be given with orphanDependents");
    if (!POLICIES.includes(policy)) field.notSupported(policy, POLICIES);
  });
  return options;
}

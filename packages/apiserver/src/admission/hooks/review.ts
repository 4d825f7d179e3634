// A request as webhooks and policies see it.
import { randomUUID } from "node:crypto";
import type { JsonObject, ObjectMeta, Resource } from "@reddwarf/core";
import { userInfoOf } from "../../auth/user";
import type { WriteOptions } from "../../rest/options";

/** The options of a session have no metadata. */
export interface Reviewed {
  metadata?: ObjectMeta;
}

export interface Review {
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  readonly resource: Resource<unknown>;
  readonly subresource?: string;
  /** The kind of the objects, where that is not the resource's own. */
  readonly body?: Resource<unknown>;
  readonly namespace: string | undefined;
  readonly name: string | undefined;
  /** Mutating webhooks replace it. */
  object: Reviewed | undefined;
  readonly old?: Reviewed;
  readonly options: WriteOptions;
  /** Such as DeleteOptions, beside those that all writes have. */
  readonly moreOptions?: object;
  /** Makes a normalized object with its defaults from a patched one. */
  readonly conform: (patched: JsonObject) => Reviewed;
  /** The other versions in which the same objects are served. */
  readonly equivalents?: () => readonly Version[];
}

export interface Version {
  readonly resource: Resource<unknown>;
  /** From the request's version. */
  to(object: Reviewed): Reviewed | Promise<Reviewed>;
  from(object: Reviewed): Reviewed | Promise<Reviewed>;
}

export type AdmissionRequest = Awaited<ReturnType<typeof admissionRequest>>;

const OPTIONS_KINDS = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions" };

const kindOf = ({ group, version, kind }: Resource<unknown>) => ({ group, version, kind });
const resourceOf = ({ group, version, plural }: Resource<unknown>) => ({ group, version, resource: plural });

export async function admissionRequest(review: Review, version: Version) {
  const { operation, resource, subresource, body, namespace, name, object, old, options } = review;
  return {
    uid: randomUUID(),
    kind: kindOf(body ?? version.resource),
    resource: resourceOf(version.resource),
    subResource: subresource,
    requestKind: kindOf(body ?? resource),
    requestResource: resourceOf(resource),
    requestSubResource: subresource,
    name: name || undefined,
    namespace,
    operation,
    userInfo: userInfoOf(options.user),
    object: object ? await version.to(object) : null,
    oldObject: old ? await version.to(old) : null,
    dryRun: options.dryRun,
    options: operation === "CONNECT" ? null : optionsOf(OPTIONS_KINDS[operation], review),
  };
}

function optionsOf(kind: string, { options, moreOptions }: Review): object {
  const { dryRun, fieldManager, fieldValidation } = options;
  return {
    ...(moreOptions ?? {
      fieldManager,
      fieldValidation: fieldValidation === "Warn" ? undefined : fieldValidation,
    }),
    kind,
    apiVersion: "meta.k8s.io/v1",
    dryRun: dryRun ? ["All"] : undefined,
  };
}

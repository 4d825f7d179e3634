// The verbs that work the same on every stored kind.
import { type ApiObject, cloneJson, isNotFound, type Resource } from "@reddwarf/core";
import { authorize } from "../auth/authorizer";
import { listAt } from "../history/at";
import type { Kind } from "../kinds/kind";
import { keyFor, readOne } from "../kinds/storage";
import { fieldManagerFor } from "../managed-fields/managers";
import type { StoredObject } from "../store/stored-object";
import { createObject } from "./create";
import { matchUrl, readObject } from "./decode";
import { checkPreconditions, deleteObject } from "./delete";
import { readDeleteOptions } from "./delete-options";
import { conflict, detailsOf, invalid, notFound } from "./errors";
import type { Lister } from "./list";
import { writeOptions } from "./options";
import { readPatch } from "./patch";
import { type ApiRequest, type Endpoint, objectReply, successReply } from "./request";
import { catchUpTo, revisionParameter } from "./revisions";
import type { Services } from "./services";
import { type Part, updateObject } from "./update";
import { openWatch } from "./watch";

/** So many deletes share a commit, without crowding out other clients' writes. */
const DELETES_AT_ONCE = 64;

export async function getObject({ store }: Services, kind: Kind, request: ApiRequest): Promise<StoredObject> {
  await catchUpTo(store, revisionParameter(request.query));
  const stored = store.get(keyFor(kind, request));
  if (!stored) throw notFound(kind.resource, request.name);
  return kind.custom ? readOne(kind, stored) : stored;
}

/** Get, update and patch, on the object itself or on a subresource that shows the whole object. */
export function partHandlers<T extends ApiObject>(
  services: Services,
  kind: Kind<T>,
  part: Part<T>,
): Endpoint["handlers"] {
  const { resource } = kind;
  return {
    async get(request) {
      if (!request.query.has("at")) return objectReply(kind, await getObject(services, kind, request));
      const [earlier] = (await listAt(services.past, kind, request)).items;
      if (!earlier) throw notFound(resource, request.name);
      return objectReply(kind, earlier);
    },

    async update(request) {
      const options = writeOptions(request, "UpdateOptions");
      const given = await readObject(request, resource, options);
      matchUrl(given, request);
      if (given.metadata.resourceVersion === "0") given.metadata.resourceVersion = "";
      const { uid, resourceVersion } = given.metadata;
      const change = (old: T) => {
        checkPreconditions(resource, old, { uid });
        if (resourceVersion || !kind.updateNeedsVersion) return cloneJson(given);
        const message = "Invalid value: 0: must be specified for an update";
        throw invalid(resource, request.name, [
          { reason: "FieldValueInvalid", field: "metadata.resourceVersion", message },
        ]);
      };
      const create = kind.createsOnUpdate && !part.subresource && !uid ? () => cloneJson(given) : undefined;
      const { stored, created } = await updateObject(
        services,
        kind,
        request,
        { part, change, create },
        options,
      );
      return objectReply(kind, stored, created ? 201 : 200);
    },

    async patch(request) {
      const options = writeOptions(request, "PatchOptions");
      const patch = await readPatch(request, resource, fieldManagerFor(kind, part.subresource), options);
      const atUrl = (object: T) => {
        matchUrl(object, request);
        return object;
      };
      const create = () => {
        const object = part.subresource ? undefined : patch.create?.();
        if (!object) throw notFound(resource, request.name);
        checkMayCreate(services, resource, request, object);
        return atUrl(object);
      };
      const update = {
        part,
        change: (old: T) => atUrl(patch.change(old)),
        create,
        setsManagedFields: patch.isApply,
      };
      const { stored, created } = await updateObject(services, kind, request, update, options);
      return objectReply(kind, stored, created ? 201 : 200);
    },
  };
}

/** The right to patch is not the right to create. */
function checkMayCreate(
  { authorizer }: Services,
  resource: Resource,
  request: ApiRequest,
  { metadata }: ApiObject,
): void {
  const { user, namespace, name } = request;
  authorize(authorizer, user, {
    verb: "create",
    group: resource.group,
    resource: resource.plural,
    namespace,
    name,
  });
  if (metadata.uid) throw conflict(resource, name, `there is no object with the uid ${metadata.uid}`);
}

/** Create, list, watch and both deletes. */
export function collectionHandlers(services: Services, lister: Lister, kind: Kind): Endpoint["handlers"] {
  const { resource } = kind;
  return {
    async list(request) {
      const listing = request.query.has("at")
        ? listAt(services.past, kind, request)
        : lister.list(kind, request);
      return { type: "list", kind, page: await listing };
    },
    watch: (request) => openWatch(services.store, kind, request),

    async create(request) {
      const options = writeOptions(request, "CreateOptions");
      const given = await readObject(request, resource, options);
      matchUrl(given, request);
      return objectReply(kind, await createObject(services, kind, given, options), 201);
    },

    async delete(request) {
      const how = await readDeleteOptions(request);
      const options = writeOptions(request, "DeleteOptions", how.dryRun);
      const { stored, isGone } = await deleteObject(services, kind, request, how, options);
      if (!isGone || kind.returnsDeleted)
        return objectReply(kind, stored, !isGone && how.orphanDependents === false ? 202 : 200);
      return successReply(200, {
        details: { ...detailsOf(resource, request.name), uid: stored.parse().metadata.uid },
      });
    },

    async deletecollection(request) {
      const how = await readDeleteOptions(request);
      const options = writeOptions(request, "DeleteOptions", how.dryRun);
      const page = await lister.list(kind, request);
      const remove = (stored: StoredObject) => {
        const ref = { namespace: request.namespace, name: stored.field("metadata.name") };
        return deleteObject(services, kind, ref, how, options).catch((error: unknown) => {
          if (!isNotFound(error)) throw error;
        });
      };
      for (let at = 0; at < page.items.length; at += DELETES_AT_ONCE) {
        await Promise.all(page.items.slice(at, at + DELETES_AT_ONCE).map(remove));
      }
      return { type: "list", kind, page };
    },
  };
}

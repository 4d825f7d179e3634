import {
  type ApiList,
  type ApiObject,
  apiVersionOf,
  BATCH_SIZE_MAX,
  BATCH_TYPE,
  type DeleteOptions,
  type Draft,
  isJsonObject,
  isNotFound,
  type ObjectRef,
  type Resource,
  StatusError,
} from "@reddwarf/core";
import type { ClientConfig } from "./kubeconfig";
import { resourcePath } from "./paths";
import { lean, type ListOptions, listRequest, METADATA, type WatchOptions, watchRequest } from "./reads";
import { Transport } from "./transport";
import { readWatch, type WatchListener } from "./watch-socket";

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
};

const APPLY_TYPE = "application/apply-patch+yaml";

/** Some of an object's fields, at any depth. */
export type Fields<T> = T extends readonly (infer Item)[]
  ? readonly Fields<Item>[]
  : T extends object
    ? { readonly [Name in keyof T]?: Fields<T[Name]> }
    : T;

export interface PatchOptions {
  /** `merge` unless given. */
  readonly type?: keyof typeof PATCH_TYPES;
  readonly subresource?: string;
}

export interface ApplyOptions {
  /** Who owns the fields. Unless given, the name in the client's User-Agent. */
  readonly manager?: string;
  /** Takes over fields that others own, where otherwise that is a conflict. */
  readonly force?: boolean;
  /** Checks everything, and stores nothing. */
  readonly dryRun?: boolean;
  readonly subresource?: string;
}

/** Typed calls to Reddwarf, or to any Kubernetes. A refusal is thrown as a StatusError. */
export class Client {
  readonly transport: Transport;
  private readonly name: string;
  private sendsBatches = true;

  constructor(config: ClientConfig, { userAgent = "reddwarf-client" }: { userAgent?: string } = {}) {
    this.transport = new Transport(config, userAgent);
    this.name = userAgent.replace(/\/.*/, "");
  }

  async get<T>(resource: Resource<T>, { namespace, name }: ObjectRef): Promise<T> {
    return (await this.transport.request("GET", resourcePath(resource, { namespace, name }))) as T;
  }

  /** Like `get`, but undefined where there is no such object. */
  async find<T>(resource: Resource<T>, ref: ObjectRef): Promise<T | undefined> {
    return this.get(resource, ref).catch(ignoreNotFound);
  }

  async list<T>(resource: Resource<T>, options: ListOptions = {}): Promise<ApiList<T>> {
    const { path, accept } = listRequest(resource, options);
    return (await this.transport.read(path, accept)) as ApiList<T>;
  }

  async create<T>(resource: Resource<T>, draft: Draft<T>): Promise<T> {
    const path = resourcePath(resource, { namespace: draft.metadata.namespace });
    return (await this.transport.request("POST", path, withKind(resource, draft))) as T;
  }

  /**
   * Creates objects of one namespace side by side: in one request if the server is Reddwarf and they fit a batch.
   * Of a new object, only its metadata is sure to be given.
   */
  async createMany<T extends ApiObject>(
    resource: Resource<T>,
    drafts: readonly Draft<T>[],
  ): Promise<PromiseSettledResult<ApiObject>[]> {
    if (this.sendsBatches && drafts.length > 1 && drafts.length <= BATCH_SIZE_MAX) {
      try {
        const path = resourcePath(resource, { namespace: drafts[0]?.metadata.namespace });
        const answer = await this.transport.request("POST", path, drafts, BATCH_TYPE, lean(METADATA));
        return (answer as ApiObject[]).map((value) =>
          value.kind === "Status"
            ? { status: "rejected", reason: StatusError.from(value) }
            : { status: "fulfilled", value },
        );
      } catch (reason) {
        const code = reason instanceof StatusError && reason.code;
        if (code === 415) this.sendsBatches = false;
        else if (code !== 413) return drafts.map(() => ({ status: "rejected", reason }));
      }
    }
    return Promise.allSettled(drafts.map((draft) => this.create(resource, draft)));
  }

  /** Fails with a conflict if the object has changed since its `resourceVersion`. */
  async update<T extends ApiObject>(resource: Resource<T>, object: T, subresource?: string): Promise<T> {
    const { namespace, name } = object.metadata;
    const path = resourcePath(resource, { namespace, name, subresource });
    return (await this.transport.request("PUT", path, withKind(resource, object))) as T;
  }

  updateStatus<T extends ApiObject>(resource: Resource<T>, object: T): Promise<T> {
    return this.update(resource, object, "status");
  }

  async patch<T>(
    resource: Resource<T>,
    { namespace, name }: ObjectRef,
    patch: object,
    options: PatchOptions = {},
  ): Promise<T> {
    const path = resourcePath(resource, { namespace, name, subresource: options.subresource });
    return (await this.transport.request("PATCH", path, patch, PATCH_TYPES[options.type ?? "merge"])) as T;
  }

  /** Server-side apply: creates the object or sets these fields, and drops those that the manager set before. */
  async apply<T>(
    resource: Resource<T>,
    draft: NoInfer<Fields<T>> & { metadata: { name: string } },
    { manager = this.name, force, dryRun, subresource }: ApplyOptions = {},
  ): Promise<T> {
    const { namespace, name } = draft.metadata as ObjectRef;
    const query = { fieldManager: manager, force, dryRun: dryRun ? "All" : undefined };
    const path = resourcePath(resource, { namespace, name, subresource }, query);
    return (await this.transport.request("PATCH", path, withKind(resource, draft), APPLY_TYPE)) as T;
  }

  /**
   * Given a `uid`, as an object's own metadata has it, this never deletes a later object of the same name.
   * Resolves with the object's last state, where the server sends that.
   */
  async delete<T>(
    resource: Resource<T>,
    ref: ObjectRef & { uid?: string },
    options: DeleteOptions = {},
  ): Promise<T | undefined> {
    const { namespace, name, uid } = ref;
    const body = { ...options, preconditions: { uid, ...options.preconditions } };
    const answer = await this.transport.request("DELETE", resourcePath(resource, { namespace, name }), body);
    return isJsonObject(answer) && answer.kind === resource.kind ? (answer as T) : undefined;
  }

  /** One watch over one WebSocket, until it ends. A WatchSet adds resuming, a cache and sharing. */
  watch<T>(resource: Resource<T>, options: WatchOptions, listener: WatchListener<T>): Promise<void> {
    const { path, accept } = watchRequest(resource, options);
    return readWatch(this.transport.openSocket(path, accept), listener, options);
  }

  close(): void {
    this.transport.close();
  }
}

/** For `.catch`, where an object that is already gone is no failure. */
export function ignoreNotFound(error: unknown): undefined {
  if (isNotFound(error)) return undefined;
  throw error;
}

function withKind(resource: Resource<unknown>, object: object): object {
  return { apiVersion: apiVersionOf(resource), kind: resource.kind, ...object };
}

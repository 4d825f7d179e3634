import { type CustomResourceDefinition, CustomResourceDefinitions } from "@reddwarf/core";
import { Router } from "../http/router";
import { endpointsOf } from "../rest/endpoints";
import { conflict } from "../rest/errors";
import type { Lister } from "../rest/list";
import type { Endpoint, WatchReply } from "../rest/request";
import type { Services } from "../rest/services";
import type { StoredObject } from "../store/stored-object";
import { webhookConverter } from "./conversion";
import { customKind, type Definition } from "./kind";
import { Versions } from "./versions";

export interface Surroundings {
  readonly services: Services;
  readonly lister: Lister;
  /** Whether a definition is still the one in force. */
  readonly isInForce: (definition: ServedDefinition) => boolean;
}

/** One generation of a CRD, with the routes that it gives and the watches that were opened through them. */
export class ServedDefinition implements Definition {
  readonly spec: CustomResourceDefinition["spec"];
  readonly versions: Versions;
  readonly endpoints: readonly Endpoint[];
  readonly router: Router;
  private readonly watchers = new Set<WatchReply["watcher"]>();
  private metadata: CustomResourceDefinition["metadata"];

  /** `stored` is undefined for a definition that is built in. */
  constructor(
    definition: CustomResourceDefinition,
    public stored: StoredObject | undefined,
    private readonly surroundings: Surroundings,
  ) {
    const { services, lister } = surroundings;
    this.spec = definition.spec;
    this.metadata = definition.metadata;
    // A built-in schema may have changed with the program, at any time before this start.
    this.versions = new Versions(
      definition,
      stored?.revision ?? services.store.revision,
      webhookConverter(services.store, this.spec),
    );
    this.endpoints = this.spec.versions
      .filter(({ served }) => served)
      .flatMap((version) => endpointsOf(services, lister, customKind(this, version)));
    this.router = new Router(this.endpoints);
  }

  get name(): string {
    return this.metadata.name;
  }

  /** Takes a later state of the CRD if its spec is the same, and says whether it is. */
  follow(stored: StoredObject, { metadata }: CustomResourceDefinition): boolean {
    if (metadata.uid !== this.metadata.uid || metadata.generation !== this.metadata.generation) return false;
    this.stored = stored;
    this.metadata = metadata;
    return true;
  }

  standing(): ReturnType<Definition["standing"]> {
    if (!this.surroundings.isInForce(this))
      throw conflict(CustomResourceDefinitions, this.name, "it changed during the request; try again");
    return { stored: this.stored, isTerminating: Boolean(this.metadata.deletionTimestamp) };
  }

  /** Keeps a watch until it is closed, so that `retire` can end it. */
  adopt(reply: WatchReply): WatchReply {
    const { watcher } = reply;
    const { close } = watcher;
    this.watchers.add(watcher);
    watcher.close = () => {
      this.watchers.delete(watcher);
      close();
    };
    return reply;
  }

  /** Its watches end after the events that they hold. Their clients resume under the new definition, if any. */
  retire(): void {
    const { revision } = this.surroundings.services.store;
    for (const watcher of this.watchers) {
      watcher.push({ type: "BOOKMARK", revision, isLast: true });
      watcher.onReady();
    }
  }
}

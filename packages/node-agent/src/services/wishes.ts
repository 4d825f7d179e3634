import type { ControllerContext, Index, SharedWatch } from "@reddwarf/client";
import {
  type ApiObject,
  type EndpointSlice,
  EndpointSlices,
  formatIpv4,
  hostPortsOf,
  type Ipv4Range,
  keyOf,
  type Pod,
  Pods,
  type Resource,
  type Service,
  serviceKeyOf,
  Services,
} from "@reddwarf/core";
import { API_SERVICE, ApiDoor } from "./api-door";
import type { Frontend } from "./forwarder";
import { podFrontends, serviceFrontends } from "./frontends";
import { FrontendTable } from "./table";

export interface WishContext extends ControllerContext {
  readonly node: { readonly name: string; readonly address: string };
  /** The API's URL. */
  readonly server: string;
  /** The address of a pod on this node, while it has one. */
  readonly addressOf: (uid: string) => number | undefined;
}

/** Keeps a FrontendTable as the Services and this node's pods ask. */
export class Wishes {
  readonly table = new FrontendTable();
  readonly synced: Promise<unknown>;
  readonly slices: SharedWatch<EndpointSlice>;
  private readonly services: SharedWatch<Service>;
  private readonly pods: SharedWatch<Pod>;
  private readonly slicesOf: Index<EndpointSlice>;
  private readonly apiDoor: ApiDoor;
  /** The table's owners that are to be looked at again: a kind, a space and a key. */
  private readonly outdated = new Set<string>();
  private reported: ReadonlyMap<string, string> = new Map();
  private lacksApiDoor = false;

  constructor(
    private readonly context: WishContext,
    private readonly onChange: () => void,
  ) {
    const { watchSet, node, server, signal } = context;
    this.apiDoor = new ApiDoor(server, signal);
    this.services = watchSet.watch(Services);
    this.slices = watchSet.watch(EndpointSlices);
    this.pods = watchSet.watch(Pods, { fieldSelector: `spec.nodeName=${node.name}` });
    this.slicesOf = this.slices.cache.index(serviceKeyOf);
    this.synced = Promise.all([this.services.synced, this.slices.synced, this.pods.synced]);
    this.services.subscribe(({ object }) => this.outdate(Services, keyOf(object.metadata)));
    this.slices.subscribe(({ object, previous = object }) => {
      for (const slice of [object, previous]) this.outdate(Services, serviceKeyOf(slice));
    });
    this.pods.subscribe(({ object }) => this.outdatePod(object));
  }

  /** Says whether the pod has any host port. */
  outdatePod(pod: Pod): boolean {
    const hasPorts = hostPortsOf(pod.spec).length > 0;
    if (hasPorts) this.outdate(Pods, keyOf(pod.metadata));
    return hasPorts;
  }

  /** The pod has given its address back. */
  outdateUid(uid: string): void {
    for (const pod of this.pods.cache.index(uidOf)(uid)) this.outdatePod(pod);
  }

  /** The relay to the API moves with the gateway. */
  outdateApi(): void {
    this.outdate(Services, API_SERVICE);
  }

  /** Tells the owners of the frontends that the host can't serve, once for each cause. */
  report(problems: ReadonlyMap<string, string> = new Map()): void {
    for (const [key, why] of problems) {
      const owner = this.table.ownerOf(key);
      if (!owner || this.reported.get(key) === why) continue;
      const message = `The node ${this.context.node.name} can't serve ${key}: ${why}`;
      this.warn(owner, why.includes("in use") ? "PortInUse" : "NotRouted", message);
    }
    this.reported = problems;
  }

  async refresh(range: Ipv4Range): Promise<void> {
    if (this.lacksApiDoor) this.outdated.add(`${Services.kind} ${API_SERVICE}`);
    for (const owner of this.outdated) {
      this.outdated.delete(owner);
      await this.refreshOwner(owner, range).catch((error: unknown) => {
        this.outdated.add(owner);
        throw error;
      });
    }
  }

  private async refreshOwner(owner: string, range: Ipv4Range): Promise<void> {
    const { resource, key, object } = this.find(owner);
    if (!object) this.table.remove(owner);
    else if (resource === Pods) this.claim(owner, object, this.ofPod(object as Pod));
    else if (key !== API_SERVICE) this.claim(owner, object, this.ofService(object as Service));
    else this.claim(owner, object, await this.ofApi(object as Service, range));
  }

  /** A relay that can't be opened must not hold up the other Services. It is tried again with the next change. */
  private async ofApi(service: Service, range: Ipv4Range): Promise<readonly Frontend[]> {
    const frontends = this.ofService(service);
    const completed = await this.apiDoor.complete(frontends, range).catch((error: unknown) => {
      if (!this.lacksApiDoor) this.context.logger.warn({ error: String(error) }, "pods can't reach the API");
    });
    this.lacksApiDoor = !completed;
    return completed ?? frontends;
  }

  private ofService(service: Service): Frontend[] {
    return serviceFrontends(service, this.slicesOf(keyOf(service.metadata)), this.context.node.name);
  }

  private ofPod(pod: Pod): Frontend[] {
    const address = this.context.addressOf(pod.metadata.uid);
    return address === undefined ? [] : podFrontends(pod, formatIpv4(address));
  }

  private claim(name: string, { metadata }: ApiObject, frontends: readonly Frontend[]): void {
    const fatal = frontends.filter((frontend) => this.apiDoor.wouldCapture(frontend));
    const harmless = frontends.filter((frontend) => !fatal.includes(frontend));
    const clashes = [
      ...fatal.map((frontend) => ({ frontend, winner: "The API server", loser: name })),
      ...this.table.set({ name, since: metadata.creationTimestamp }, harmless),
    ];
    for (const { frontend, winner, loser } of clashes) {
      const { address = "the node's port", port, protocol } = frontend;
      this.warn(
        loser,
        "PortInUse",
        `${winner} has ${address} ${port}/${protocol}, so this is not served there`,
      );
    }
  }

  private warn(owner: string, reason: string, message: string): void {
    const { resource, object } = this.find(owner);
    if (object) this.context.events.record(resource, object, { type: "Warning", reason, message });
  }

  private outdate({ kind }: Resource, key: string | undefined): void {
    if (!key) return;
    this.outdated.add(`${kind} ${key}`);
    this.onChange();
  }

  private find(owner: string): { resource: Resource; key: string; object: ApiObject | undefined } {
    const [kind, key = ""] = owner.split(" ");
    const { resource, cache } = kind === Pods.kind ? this.pods : this.services;
    return { resource, key, object: cache.get(key) };
  }
}

const uidOf = ({ metadata }: Pod) => metadata.uid;

import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { formatIpv4, hostPortsOf, Ipv4Range, type Pod, Pods } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { adviceToShowNetwork } from "../node/cluster";
import type { Provision, ProvisionApi, ProvisionHost } from "../pods/provisions";
import { WaitingError } from "../pods/state";
import type { Runtime, Sandbox, SandboxNetwork } from "../runtimes/runtime";
import type { Traffic } from "../services/traffic";
import { gatewayOf, Leases } from "./leases";
import { type Links, NO_LINKS } from "./links";
import { NodeRange } from "./node-range";

/** Gives each pod an address from its node's range, and a link that carries it. */
export async function openAddresses(host: ProvisionHost, api?: ProvisionApi): Promise<Provision> {
  const { runtime } = host;
  const directory = join(host.directory, "network");
  const leases = new Leases(join(directory, "leases"));
  const bridge =
    runtime.name === "runc" ? await (await import("./bridge")).Bridge.open(directory) : undefined;
  const addresses = new Addresses(leases, runtime.links ?? bridge ?? NO_LINKS, api);
  if (!api) return addresses;
  if (bridge?.isElsewhere) {
    throw new UserError(
      "this node's pods are in another network namespace: " +
        'start it as before, with or without --own-network, or run "reddwarf down" first',
    );
  }
  if (api.podNetwork === "bridge" && runtime.features.has("network")) await addresses.serve(api);
  const why = runtime.name === "simulated" ? undefined : whyUnrouted(runtime, api);
  if (why) {
    const { relayNodePorts, warnOfServices } = await import("../services/unrouted");
    // Another cluster's Services belong to people who have never heard of this node.
    if (api.cluster.isForeign) api.logger.warn({}, `this node routes no Service: ${why}`);
    else warnOfServices(api, why);
    if (runtime.name === "process") relayNodePorts(api);
  }
  return addresses;
}

function whyUnrouted({ name }: Runtime, { podNetwork, dns }: ProvisionApi): string | undefined {
  if (name === "process") {
    return (
      "under --runtime process pods share the host's network, so its cluster IP and its name lead nowhere. " +
      "TCP node ports answer on 127.0.0.1, and kubectl port-forward works"
    );
  }
  if (podNetwork === "loopback") return "under --pod-network loopback pods have no address";
  if (name === "zones" && dns.physicalLink) return "under --physical-link pods' traffic bypasses the host";
  return undefined;
}

function whyNoRange(api: ProvisionApi | undefined): string {
  return api?.cluster.isForeign
    ? "if this cluster assigns none, set the Node's spec.podCIDR to a range that nothing else uses"
    : "no controller runs, or --pod-cidr is full";
}

class Addresses implements Provision {
  /** Without it pods get no address, but those that have one still give it back. */
  private range: NodeRange | undefined;
  private traffic: Traffic | undefined;
  private setUp: { readonly range: Ipv4Range; readonly done: Promise<void> } | undefined;
  /** The pods whose status says already that they wait for an address. */
  private readonly waiting = new Set<string>();
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly leases: Leases,
    private readonly links: Links,
    /** Absent at `reddwarf down`. */
    private readonly api: ProvisionApi | undefined,
  ) {}

  /** Sets the host up at once if it can, so that a range which it can't have stops the agent with the cause. */
  async serve(api: ProvisionApi): Promise<void> {
    this.range = new NodeRange(api.node.name, api, () => this.changes.emit("change"));
    if (this.links === NO_LINKS) return;
    await Promise.all([this.range.awaited, this.forward(api)]);
    if (this.range.current) await this.ready(this.range.current);
    else
      api.logger.warn(
        {},
        `the node has no pod range yet, and its pods will wait for one: ${whyNoRange(api)}`,
      );
  }

  async prepare(
    { metadata: { uid }, spec }: Pod,
    signal: AbortSignal,
  ): Promise<{ network?: SandboxNetwork }> {
    if (!this.range || spec.hostNetwork) return {};
    await this.range.awaited;
    for (;;) {
      const range = this.range.current;
      // There may be far more simulated nodes than ranges, and their pods need none.
      if (!range && this.links === NO_LINKS) return {};
      if (range) await this.makeWay(uid, range);
      const address = range && (this.leases.addressOf(uid) ?? this.leases.take(uid, range));
      if (range && address) return { network: this.describe(address, range) };
      if (!this.waiting.has(uid)) throw this.shortage(uid, range);
      await once(this.changes, "change", { signal });
    }
  }

  async attach(pod: Pod, sandbox: Sandbox): Promise<void> {
    const { uid } = pod.metadata;
    const { network } = sandbox.spec;
    const address = this.leases.addressOf(uid);
    const range = this.range?.current;
    const isForwarded = this.traffic && network.kind === "link";
    if (!isForwarded && network.kind !== "host" && this.links !== NO_LINKS) this.warnOfHostPorts(pod);
    // It booted under --pod-network loopback, and stays so.
    if (network.kind !== "link") return this.release(uid);
    if (address === undefined || !range) return;
    if (network.address === formatIpv4(address)) {
      await Promise.all([this.links.connect(sandbox, address, range), this.traffic?.admit(pod)]);
      return;
    }
    // Its address may be another node's by now. The next try boots a new sandbox.
    await sandbox.halt();
    throw new WaitingError(
      "SandboxChanged",
      `The node no longer has ${network.address}, so the pod restarts`,
    );
  }

  async withdraw(pod: Pod): Promise<void> {
    await this.traffic?.withdraw(pod);
  }

  async release(uid: string): Promise<void> {
    this.waiting.delete(uid);
    const address = this.leases.addressOf(uid);
    if (address === undefined) return;
    await this.links.disconnect(address);
    this.leases.release(uid);
    this.traffic?.release(uid);
    this.changes.emit("change");
  }

  async releaseAllBut(uids: ReadonlySet<string>): Promise<void> {
    await Promise.all(this.leases.uids.filter((uid) => !uids.has(uid)).map((uid) => this.release(uid)));
    if (!this.api) await this.links.tearDown();
  }

  private async forward(api: ProvisionApi): Promise<void> {
    const forwarder = this.links.forwarder?.(api);
    if (!forwarder) return;
    if (!api.cluster.showsNetwork) {
      api.logger.warn({}, adviceToShowNetwork(api.node.name));
      return;
    }
    const { Traffic } = await import("../services/traffic");
    this.traffic = new Traffic(forwarder, {
      ...api,
      addressOf: (uid) => this.leases.addressOf(uid),
      hasPods: () => this.leases.uids.length > 0,
    });
  }

  /** A Node that was registered afresh may have another range than the one that a lease is from. */
  private async makeWay(uid: string, range: Ipv4Range): Promise<void> {
    await this.ready(range);
    const held = this.leases.addressOf(uid);
    if (held !== undefined && !range.overlaps(new Ipv4Range(held, 32))) await this.release(uid);
  }

  private ready(range: Ipv4Range): Promise<void> {
    if (this.setUp?.range !== range) {
      this.setUp = { range, done: this.links.setUp(range).then(() => this.traffic?.serve(range)) };
      this.setUp.done.catch(() => (this.setUp = undefined));
    }
    return this.setUp.done;
  }

  private warnOfHostPorts(pod: Pod): void {
    const note = {
      type: "Warning",
      reason: "NotEnforced",
      message: "This node forwards no hostPort",
    } as const;
    if (hostPortsOf(pod.spec).length > 0) this.api?.events.record(Pods, pod, note);
  }

  private describe(address: number, range: Ipv4Range): SandboxNetwork {
    return {
      kind: "link",
      link: this.links.nameFor(address),
      address: formatIpv4(address),
      prefixLength: range.prefixLength,
      gateway: formatIpv4(gatewayOf(range)),
    };
  }

  private shortage(uid: string, range: Ipv4Range | undefined): WaitingError {
    this.waiting.add(uid);
    return range
      ? new WaitingError(
          "FailedCreatePodSandBox",
          `No address is free in the node's range ${range.toString()}`,
        )
      : new WaitingError("NetworkNotReady", `The node has no IPv4 pod range: ${whyNoRange(this.api)}`);
  }
}

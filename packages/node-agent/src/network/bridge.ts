import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ControllerContext } from "@reddwarf/client";
import { formatIpv4, type Ipv4Range, jsonEqual } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { findTool, runTool } from "../host/programs";
import { readRecord, writeRecord } from "../host/records";
import type { Sandbox } from "../runtimes/runtime";
import type { Forwarder } from "../services/forwarder";
import CONNECT from "./connect.sh";
import {
  currentPlace,
  type HostNetwork,
  overlappingRoute,
  type Place,
  podMtu,
  readHostNetwork,
  readRoutes,
} from "./host-network";
import { gatewayOf, slotOf } from "./leases";
import type { Links } from "./links";
import { LINK_PREFIX, type Names, namesFor } from "./names";
import { NftablesForwarder } from "./nftables/forwarder";
import { outwardRules, tableRemoval } from "./nftables/rules";
import { isOwnRoute, planRoutes } from "./routes";

const FORWARDING = "/proc/sys/net/ipv4/ip_forward";

/** Linux: a bridge, a veth pair for each pod, and routes and an nftables table, all named for the agent's directory. */
export class Bridge implements Links {
  private readonly name: string;
  private readonly names: Names;
  /** Says in which network namespace the bridge is, from before it is made until it is removed. */
  private readonly record: string;
  private found: HostNetwork = { links: [], routes: [] };

  private constructor(private readonly directory: string) {
    this.names = namesFor(directory);
    this.name = this.names.bridge;
    this.record = join(directory, "bridge.json");
  }

  static async open(directory: string): Promise<Bridge> {
    const bridge = new Bridge(directory);
    // What an agent began before it died holds this lock until it is done.
    if (bridge.place) await runTool(["flock", directory, "true"]);
    return bridge;
  }

  /** An earlier agent has made it in a network namespace that this one can't reach. */
  get isElsewhere(): boolean {
    return this.place?.boot === currentPlace().boot && !this.isHere;
  }

  nameFor(address: number): string {
    return `${this.name}-${slotOf(address).toString(16).padStart(4, "0")}`;
  }

  async setUp(range: Ipv4Range): Promise<void> {
    if (!findTool("nft")) throw new UserError("--pod-network bridge needs nft: install nftables");
    this.found = await readHostNetwork();
    const isNew = !this.addresses().includes(gatewayAddress(range));
    if (isNew) this.refuseOverlap(this.found.routes, range);
    writeRecord(this.record, currentPlace());
    await this.change(["ip", "-batch", "-"], this.bridgeCommands(range));
    await this.allowHairpins();
    try {
      // Another cluster may have taken the range in the meantime.
      if (isNew) this.refuseOverlap(await readRoutes(), range);
    } catch (error) {
      await this.tearDown();
      throw error;
    }
    await this.change(["nft", "--file", "-"], outwardRules({ ...this.names, range }));
    if (readFileSync(FORWARDING, "utf8").trim() === "0") writeFileSync(FORWARDING, "1");
  }

  async connect(
    { networkNamespace = "", recovered }: Sandbox,
    address: number,
    range: Ipv4Range,
  ): Promise<void> {
    const link = this.nameFor(address);
    // Containers start only in a sandbox that is connected.
    if (recovered.length > 0 && this.found.links.some(({ ifname }) => ifname === link)) return;
    const settings = [networkNamespace, this.name, link, String(podMtu(this.found)), macFor(address)];
    await this.change(
      ["sh", "-c", CONNECT, "connect", ...settings],
      [
        `address replace ${formatIpv4(address)}/${range.prefixLength} broadcast + dev eth0`,
        "link set eth0 up",
        `route replace default via ${formatIpv4(gatewayOf(range))}`,
      ],
    );
  }

  async disconnect(address: number): Promise<void> {
    if (this.isHere) await this.deleteLink(this.nameFor(address));
  }

  /** One that is elsewhere goes when its namespace does. */
  async tearDown(): Promise<void> {
    if (this.isHere) {
      await this.deleteLink(this.name);
      await this.change(["nft", "--file", "-"], tableRemoval(this.names.table));
      const { commands } = planRoutes(await readRoutes(), { peers: [], clusterIps: [] }, this.names);
      if (commands.length > 0) await this.change(["ip", "-batch", "-"], commands);
    }
    rmSync(this.record, { force: true });
  }

  forwarder({ logger }: Pick<ControllerContext, "logger">): Forwarder {
    return new NftablesForwarder(this.names, (command, lines) => this.change(command, lines), logger);
  }

  private get place(): Place | undefined {
    return readRecord(this.record) as Place | undefined;
  }

  private get isHere(): boolean {
    return jsonEqual(this.place, currentPlace());
  }

  private addresses(): string[] {
    const addresses = this.found.links.find(({ ifname }) => ifname === this.name)?.addr_info ?? [];
    return addresses
      .filter(({ family }) => family === "inet")
      .map((each) => `${each.local}/${each.prefixlen}`);
  }

  private refuseOverlap(routes: HostNetwork["routes"], range: Ipv4Range): void {
    // Our own route to it is from when it was another node's.
    const others = routes.filter((route) => !isOwnRoute(route, this.names));
    const route = overlappingRoute(others, range, this.name);
    if (!route) return;
    const owner = route.dev?.startsWith(LINK_PREFIX) ? ", another cluster's bridge" : "";
    throw new UserError(
      `this node's pod range ${range.toString()} overlaps the host's route to ${route.dst}` +
        `${route.dev ? ` on ${route.dev}${owner}` : ""}: give this cluster another --pod-cidr`,
    );
  }

  private bridgeCommands(range: Ipv4Range): string[] {
    const { name, found } = this;
    const exists = found.links.some(({ ifname }) => ifname === name);
    const gateway = gatewayAddress(range);
    const outdated = this.addresses().filter((address) => address !== gateway);
    const strays = this.podLinks().filter(({ master }) => master !== name);
    return [
      ...(exists ? [] : [`link add ${name} type bridge`]),
      ...outdated.map((address) => `address delete ${address} dev ${name}`),
      `address replace ${gateway} broadcast + dev ${name}`,
      // Without a MAC address of its own it would borrow a pod's, and lose it with that pod.
      `link set ${name} address ${macFor(gatewayOf(range))} up`,
      ...strays.map(({ ifname }) => `link set ${ifname} master ${name}`),
    ];
  }

  /** For the links of an agent that had no Services. One may vanish meanwhile, with its pod. */
  private async allowHairpins(): Promise<void> {
    const commands = this.podLinks().map(({ ifname }) => `link set ${ifname} type bridge_slave hairpin on`);
    if (commands.length > 0)
      await this.change(["ip", "-force", "-batch", "-"], commands).catch(() => undefined);
  }

  private podLinks(): HostNetwork["links"] {
    return this.found.links.filter(({ ifname }) => ifname.startsWith(`${this.name}-`));
  }

  /** A pod's link also goes by itself, some time after its namespace. */
  private async deleteLink(name: string): Promise<void> {
    await this.change(["ip", "link", "delete", name]).catch((error: unknown) => {
      if (!/Cannot find device|No such device/.test(String(error))) throw error;
    });
  }

  private async change(command: readonly string[], lines: readonly string[] = []): Promise<void> {
    await runTool(["flock", "--shared", this.directory, ...command], { input: `${lines.join("\n")}\n` });
  }
}

function gatewayAddress(range: Ipv4Range): string {
  return `${formatIpv4(gatewayOf(range))}/${range.prefixLength}`;
}

/** It follows the address, so that what neighbours remember stays true when the address passes to another pod. */
function macFor(address: number): string {
  return `0252${address.toString(16).padStart(8, "0")}`.replace(/..(?!$)/g, "$&:");
}

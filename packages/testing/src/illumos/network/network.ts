import type { GlobalZone } from "../global-zone";
import type { Properties } from "../zones/config";

export const UPLINK = "e1000g0";
export const UPLINK_ADDRESS = "192.0.2.10/24";

const ADDRESSES_PER_INTERFACE = 256;
/** A TestHost's link. */
const JOINED_DEVICE = "eth0";
const BRIDGE_NETFILTER = "/proc/sys/net/bridge/bridge-nf-call-iptables";

export interface Link {
  readonly name: string;
  readonly kind: "phys" | "etherstub" | "vnic";
  readonly over?: string;
  readonly isTemporary: boolean;
  readonly mac: string;
  /** The zone that holds it. */
  zone?: string;
  /** Its Linux device: a bridge, or the end of a veth pair that is on one. */
  device?: string;
}

export interface IpObject {
  readonly isTemporary: boolean;
}

export function isLinkName(name: string): boolean {
  const number = /^[A-Za-z](?:\w*[A-Za-z_])?(0|[1-9]\d{0,9})$/.exec(name)?.[1];
  return name.length <= 31 && Number(number) <= 4294967294;
}

/** Links and addresses carry packets only where the global zone has a network namespace of its own. */
export class Network {
  readonly links = new Map<string, Link>([
    [UPLINK, { name: UPLINK, kind: "phys", isTemporary: false, mac: "2:8:20:0:0:1" }],
  ]);
  readonly interfaces = new Map<string, IpObject>([
    ["lo0", { isTemporary: false }],
    [UPLINK, { isTemporary: false }],
  ]);
  readonly addresses = new Map<string, IpObject & { readonly cidr: string }>([
    ["lo0/v4", { cidr: "127.0.0.1/8", isTemporary: false }],
    [`${UPLINK}/v4`, { cidr: UPLINK_ADDRESS, isTemporary: false }],
  ]);
  natRules: string[] = [];
  /** Each is a range, a space and a gateway. */
  readonly routes = new Set<string>();
  addressesPerInterface = ADDRESSES_PER_INTERFACE;
  forwarding = { current: "off", persistent: "off" };
  ipfilter = { current: false, persistent: false };
  private lastDevice = 0;
  private isJoined = false;

  constructor(private readonly global: GlobalZone) {}

  /** Takes the link of the TestHost in whose namespace this is for the uplink. */
  async join(address: string): Promise<void> {
    this.isJoined = true;
    this.addresses.set(`${UPLINK}/v4`, { cidr: `${address}/24`, isTemporary: false });
    // Or Linux would settle a connection's translation while it is still on the etherstub.
    await this.global.sh`[ ! -e ${BRIDGE_NETFILTER} ] || echo 0 >${BRIDGE_NETFILTER}`;
    await this.enforce();
  }

  /** On a TestNetwork, has Linux forward and translate as the settings and the `map` rules say. */
  async enforce(): Promise<void> {
    if (!this.isJoined) return;
    const rules = this.natRules.flatMap((rule) => {
      const [, link, from, to = "any"] =
        /^map (\w+) (?:from )?(\S+) (?:to (\S+) )?-> 0.0.0.0\/32/.exec(rule) ?? [];
      const match = `ip saddr ${String(from)} ip daddr ${to.replace("any", "0.0.0.0/0")}`;
      return link === UPLINK ? `oifname ${JOINED_DEVICE} ${match} masquerade;` : [];
    });
    const chain = `chain out { type nat hook postrouting priority 100; ${[...new Set(rules)].join(" ")} }`;
    await this.global.sh`
      echo ${this.forwarding.current === "on" ? 1 : 0} >/proc/sys/net/ipv4/ip_forward
      printf '%s\n' 'table ip ipnat' 'delete table ip ipnat' 'table ip ipnat {' ${chain} '}' | nft -f -`;
  }

  async setRoute(verb: "append" | "del", range: string, gateway: string): Promise<void> {
    if (this.global.hasOwnNetwork) await this.global.sh`/bin/ip route ${verb} ${range} via ${gateway}`;
    this.routes[verb === "del" ? "delete" : "add"](`${range} ${gateway}`);
  }

  async setAddress(name: string, verb: "add" | "del", cidr: string): Promise<void> {
    const link = this.links.get(name);
    if (!this.global.hasOwnNetwork) return;
    const device = link?.kind === "vnic" ? `${await this.plug(link)}p` : link ? await this.plug(link) : "lo";
    await this.global.sh`ip address ${verb} ${cidr} dev ${device}; ip link set ${device} up`;
  }

  /** Gives a zone's namespace its link and, where the brand would do that, its address and route. */
  async plugZone(pid: number, net: Properties, isConfigured: boolean): Promise<void> {
    const { physical = "", "allowed-address": cidr = "", defrouter } = net;
    const link = this.links.get(physical);
    if (!link) return;
    const ip = ["/usr/bin/nsenter", `--target=${pid}`, "--net", "/bin/ip"];
    const device = this.global.hasOwnNetwork ? `${await this.plug(link)}p` : `sim${++this.lastDevice}`;
    if (this.global.hasOwnNetwork) await this.global.sh`ip link set ${device} netns ${pid}`;
    else await this.global.sh`${ip} link add ${device} type bridge`;
    await this.global.sh`${ip} link set ${device} alias ${`${physical}=${cidr.replace(/\/.*/, "")}`}`;
    if (!isConfigured || !cidr) return;
    await this.global.sh`${ip} address add ${cidr} dev ${device}; ${ip} link set ${device} up`;
    if (defrouter) await this.global.sh`${ip} route add default via ${defrouter}`;
  }

  async unplug(link: Link): Promise<void> {
    if (link.device) await this.global.sh`ip link delete ${link.device} || :`;
    link.device = undefined;
  }

  /** What a restart of the host does. */
  async reset(): Promise<void> {
    for (const route of this.routes) await this.setRoute("del", ...(route.split(" ") as [string, string]));
    for (const link of [...this.links.values()].filter(({ isTemporary }) => isTemporary))
      await this.unplug(link);
    for (const objects of [this.links, this.interfaces, this.addresses]) {
      for (const [name, { isTemporary }] of objects) if (isTemporary) objects.delete(name);
    }
    this.natRules = [];
    this.forwarding.current = this.forwarding.persistent;
    this.ipfilter.current = this.ipfilter.persistent;
    this.addressesPerInterface = ADDRESSES_PER_INTERFACE;
    await this.enforce();
  }

  private async plug(link: Link): Promise<string> {
    if (link.device) return link.device;
    const device = (link.device = `sim${++this.lastDevice}`);
    const below = this.links.get(link.over ?? "");
    if (below) {
      const bridge = await this.plug(below);
      await this.global.sh`/bin/ip link add ${device} master ${bridge} up type veth peer name ${device}p`;
    } else {
      await this.global.sh`/bin/ip link add ${device} up type bridge`;
    }
    return device;
  }
}

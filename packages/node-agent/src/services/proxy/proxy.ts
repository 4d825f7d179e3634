import type { ControllerContext } from "@reddwarf/client";
import type { Ipv4Range } from "@reddwarf/core";
import { type Backend, type Frontend, frontendKey, isWithin } from "../forwarder";
import { Balancer } from "./balancer";
import { TcpConnections, type TcpLimits } from "./tcp";
import { UdpFlows, type UdpLimits } from "./udp";

/** A connection takes two files and a flow one, of the 65,536 that illumos allows a process. */
const LIMITS = { connections: 10_000, attempts: 3, connectMs: 3000, flows: 4096, idleMs: 120_000 };
const COMPLAINT_GAP_MS = 60_000;

export interface ProxySite {
  /** This node's pods. */
  readonly range: Ipv4Range;
  /** Where a frontend without an address is served. */
  readonly nodeAddresses: readonly string[];
  /** All that the host has. A frontend at any other is not served. */
  readonly addresses: ReadonlySet<string>;
}

/** One address and port of a frontend. */
interface Door extends Backend {
  readonly frontend: Frontend;
}

/**
 * Serves frontends from this process. It never listens on the wildcard address, since a UDP reply must leave from
 * the address that was asked.
 */
export class ServiceProxy {
  private readonly tcp: TcpConnections;
  private readonly udp: UdpFlows;
  private readonly open = new Map<string, { readonly balancer: Balancer; readonly close: () => void }>();
  private site: ProxySite | undefined;
  private complainedAt = -Infinity;

  constructor(
    private readonly context: Pick<ControllerContext, "logger" | "signal">,
    private readonly limits: TcpLimits & UdpLimits = LIMITS,
  ) {
    this.tcp = new TcpConnections(limits, () => this.complain());
    this.udp = new UdpFlows(limits);
    context.signal.addEventListener("abort", () => this.stop());
  }

  /** Serves these and no others. Resolves with why not, by `frontendKey`, where it can't listen. */
  async serve(frontends: Iterable<Frontend>, site: ProxySite): Promise<Map<string, string>> {
    this.site = site;
    const doors = doorsOf(frontends, site);
    for (const key of this.open.keys()) if (!doors.has(key)) this.close(key);
    const problems = new Map<string, string>();
    for (const [key, door] of doors) {
      this.open.get(key)?.balancer.set(door.frontend);
      if (this.open.has(key)) continue;
      await this.listen(key, door).catch((error: unknown) =>
        problems.set(frontendKey(door.frontend), error instanceof Error ? error.message : String(error)),
      );
    }
    if (this.context.signal.aborted) this.stop();
    return problems;
  }

  /** For an address that the host is about to give up, after which its callers could not be told. */
  hangUp(address: string): void {
    this.tcp.end(address);
  }

  private async listen(key: string, door: Door): Promise<void> {
    const balancer = new Balancer(door.frontend, (client) => this.isInsider(client));
    const close = await (door.frontend.protocol === "TCP" ? this.tcp : this.udp).listen(door, balancer);
    this.open.set(key, { balancer, close });
  }

  private isInsider(client: string): boolean {
    return this.site?.addresses.has(client) === true || isWithin(client, this.site?.range);
  }

  private close(key: string): void {
    this.open.get(key)?.close();
    this.open.delete(key);
  }

  private stop(): void {
    for (const key of this.open.keys()) this.close(key);
    this.tcp.end();
  }

  private complain(): void {
    if (performance.now() - this.complainedAt < COMPLAINT_GAP_MS) return;
    this.complainedAt = performance.now();
    const limit = this.limits.connections;
    this.context.logger.warn({ limit }, "Services have as many connections as they may; resetting new ones");
  }
}

/** One without backends gets no listener, so that the host refuses its callers before they think they are through. */
function doorsOf(frontends: Iterable<Frontend>, { nodeAddresses, addresses }: ProxySite): Map<string, Door> {
  const doors = new Map<string, Door>();
  for (const frontend of frontends) {
    for (const address of frontend.address ? [frontend.address] : nodeAddresses) {
      const key = frontendKey({ ...frontend, address });
      if (addresses.has(address) && (frontend.address || !doors.has(key)))
        doors.set(key, { address, port: frontend.port, frontend });
    }
  }
  return new Map(
    [...doors].flatMap(([key, door]) => {
      const frontend = withoutLoops(door.frontend, doors);
      const isServed = frontend.backends.length > 0 || frontend.localBackends?.length;
      return isServed ? [[key, { ...door, frontend }] as const] : [];
    }),
  );
}

/** A slice that was written by hand may lead back to this proxy. */
function withoutLoops(frontend: Frontend, doors: ReadonlyMap<string, Door>): Frontend {
  const { protocol, backends, localBackends } = frontend;
  const leadsOn = ({ address, port }: Backend) => !doors.has(frontendKey({ protocol, address, port }));
  return { ...frontend, backends: backends.filter(leadsOn), localBackends: localBackends?.filter(leadsOn) };
}

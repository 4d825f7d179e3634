import { pause } from "@reddwarf/client";
import { EndpointSlices, formatIpv4, Ipv4Range, type Service, serviceKeyOf, Services } from "@reddwarf/core";
import { errorCode } from "@reddwarf/daemon";
import { gatewayOf } from "../network/leases";
import { NodeRange } from "../network/node-range";
import type { ProvisionApi } from "../pods/provisions";
import { DEFAULT_CLUSTER_DOMAIN, DNS_PORT } from "./flags";
import { hostUpstreams } from "./host-resolver";
import type { Zone } from "./records";
import { type Respond, serveDns } from "./server";

/** An API server that denies us the slices must not keep the pods from starting. */
const SYNC_PATIENCE_MS = 2000;
const RETRY_MS = 5000;

export type DnsState = { readonly address: string } | { readonly problem: string };

const byNamespace = ({ metadata }: Service) => metadata.namespace;
const byClusterIp = ({ spec }: Service) => spec.clusterIP;

/** The node's name server. It starts with the first pod that uses it, when the gateway's address is there. */
export class ClusterDns {
  private readonly range: NodeRange;
  private serving: { range: Ipv4Range; stop: AbortController; state: Promise<DnsState> } | undefined;
  private lastProblem: string | undefined;
  private retry: NodeJS.Timeout | undefined;
  private zone: Promise<Omit<Zone, "address">> | undefined;

  constructor(private readonly api: ProvisionApi) {
    this.range = new NodeRange(api.node.name, api, () => undefined);
  }

  async start(): Promise<DnsState> {
    if (!this.api.cluster.showsNetwork)
      return { problem: "the node may not watch EndpointSlices, and has no --cluster-dns" };
    await this.range.awaited;
    const range = this.range.current;
    if (!range) return { problem: "the node has no pod range" };
    if (this.serving?.range !== range) {
      this.serving?.stop.abort();
      const stop = new AbortController();
      this.serving = { range, stop, state: this.serve(range, stop.signal) };
    }
    return this.serving.state;
  }

  private async serve(range: Ipv4Range, stop: AbortSignal): Promise<DnsState> {
    const { logger, node, dns, signal } = this.api;
    // On a physical link, the gateway is somebody's router.
    const address = dns.physicalLink ? node.address : formatIpv4(gatewayOf(range));
    const admits = (client: string) =>
      client === address || Boolean(Ipv4Range.parse(client)?.overlaps(range));
    const respond = this.lazyResponder({ ...(await (this.zone ??= watchZone(this.api))), address });
    try {
      await serveDns({
        address,
        port: DNS_PORT,
        admits,
        respond,
        logger,
        signal: AbortSignal.any([stop, signal]),
      });
      this.lastProblem = undefined;
      logger.info({ address }, "cluster DNS is listening");
      return { address };
    } catch (error) {
      const problem = problemOf(error, address);
      if (!stop.aborted && !signal.aborted) this.tryAgain(problem);
      return { problem };
    }
  }

  /** Pods from before a restart of the agent still ask at this address. */
  private tryAgain(problem: string): void {
    if (problem !== this.lastProblem)
      this.api.logger.warn({}, `there is no cluster DNS on this node: ${problem}`);
    this.lastProblem = problem;
    this.serving = undefined;
    clearTimeout(this.retry);
    this.retry = setTimeout(() => void this.start(), RETRY_MS).unref();
  }

  /** The packet library is loaded with the first query. */
  private lazyResponder(zone: Zone): Respond {
    const { dnsUpstream } = this.api.dns;
    const known = dnsUpstream ? () => dnsUpstream : hostUpstreams();
    const others = () => known().filter(({ address, port }) => address !== zone.address || port !== DNS_PORT);
    let loading: Promise<Respond> | undefined;
    return async (...query) => {
      const respond = await (loading ??= import("./responder").then(({ responder }) =>
        responder(zone, others),
      ));
      return respond(...query);
    };
  }
}

async function watchZone({ watchSet, dns, signal }: ProvisionApi): Promise<Omit<Zone, "address">> {
  const [services, slices] = [watchSet.watch(Services), watchSet.watch(EndpointSlices)];
  let isComplete = false;
  const synced = Promise.all([services.synced, slices.synced]).then(() => (isComplete = true));
  await Promise.race([synced, pause(SYNC_PATIENCE_MS, signal)]);
  return {
    domain: dns.clusterDomain ?? DEFAULT_CLUSTER_DOMAIN,
    isComplete: () => isComplete,
    service: (key) => services.cache.get(key),
    servicesIn: services.cache.index(byNamespace),
    servicesAt: services.cache.index(byClusterIp),
    slicesOf: slices.cache.index(serviceKeyOf),
  };
}

function problemOf(error: unknown, address: string): string {
  const message = error instanceof Error ? error.message : String(error);
  if (errorCode(error) !== "EADDRINUSE" && !message.endsWith("in use")) return message;
  return `another program has port ${DNS_PORT} of ${address}; have it listen on its own addresses only, not on all`;
}

import { jsonEqual } from "@reddwarf/core";
import { type DaemonContext, httpsUrl, type KnownServers, nextRound } from "@reddwarf/daemon";
import type { ApiserverFlags } from "../command";
import type { Listener } from "../http/listener";
import type { AgentConnector } from "../rest/agent-connector";
import type { Store } from "../store/store";
import { publishedAddress, serverUrl } from "./addresses";
import { announceMove } from "./announce-move";
import type { ApiEndpoints } from "./api-endpoints";
import type { Credentials } from "./credentials";
import { currentIdentity, type Identity } from "./identity";
import { type ClientConfigs, Kubeconfigs, type Reachable } from "./kubeconfigs";

const ROUND_MS = 1000;

interface Parts {
  readonly flags: ApiserverFlags;
  readonly credentials: Credentials;
  readonly store: Store;
  readonly listener: Listener;
  readonly agents: AgentConnector;
  readonly published: ApiEndpoints;
  readonly known: KnownServers;
}

/** Keeps this server's certificates, endpoint and kubeconfigs true, as time passes, addresses change and others join. */
export class Upkeep {
  private readonly kubeconfigs: Kubeconfigs;
  private written: { reachable: Reachable; configs: ClientConfigs } | undefined;
  private address: string | undefined;

  constructor(
    private readonly parts: Parts,
    public identity: Identity,
    private readonly context: DaemonContext,
  ) {
    this.kubeconfigs = new Kubeconfigs(parts.flags.dataDir, parts.credentials);
  }

  async start(): Promise<ClientConfigs> {
    await this.followAddress();
    await this.parts.published.join();
    const configs = await this.writeKubeconfigs();
    void this.run();
    return configs;
  }

  private async run(): Promise<void> {
    const { logger, signal } = this.context;
    let lastFailure = "";
    while (await nextRound(ROUND_MS, signal)) {
      try {
        await this.renewIdentity();
        await this.followAddress();
        await this.writeKubeconfigs();
        lastFailure = "";
      } catch (error) {
        if (String(error) !== lastFailure)
          logger.error({ error: String(error) }, "could not keep the certificates up to date; retrying");
        lastFailure = String(error);
      }
    }
  }

  private async renewIdentity(): Promise<void> {
    const { flags, credentials, listener, agents } = this.parts;
    const identity = await currentIdentity(flags, credentials);
    if (identity.serving.cert !== this.identity.serving.cert) {
      listener.serveWith(identity.serving);
      this.context.logger.info("serving with a new certificate");
    }
    agents.identity = identity.towardsAgents;
    this.identity = identity;
  }

  /** A host that is without an address for a while keeps its last. */
  private async followAddress(): Promise<void> {
    const { flags, listener, published, known, store, agents } = this.parts;
    const ip = await publishedAddress(flags);
    if (!ip || ip === this.address) return;
    const url = httpsUrl(ip, listener.port);
    const hasMoved = known.urls.length > 0 && !known.urls.slice(0, 1).includes(url);
    this.address = ip;
    published.moveTo({ ip, port: listener.port });
    if (hasMoved) void announceMove(url, { store, agents }, this.context);
  }

  private async writeKubeconfigs(): Promise<ClientConfigs> {
    const { flags, credentials, listener } = this.parts;
    const server = serverUrl(flags, listener.port);
    const otherServers = (await this.servers()).filter((url) => url !== server);
    const reachable = { server, otherServers, ca: this.identity.ca };
    if (!this.written || credentials.hasDue || !jsonEqual(reachable, this.written.reachable))
      this.written = { reachable, configs: await this.kubeconfigs.write(reachable) };
    return this.written.configs;
  }

  /** This one first, which is how its next start knows whether it has moved. */
  private async servers(): Promise<readonly string[]> {
    const { known, published, listener } = this.parts;
    if (!this.address) return [];
    const servers = [{ ip: this.address, port: listener.port }, ...published.listed];
    await known.learn(servers.map(({ ip, port }) => httpsUrl(ip, port)));
    return known.urls;
  }
}

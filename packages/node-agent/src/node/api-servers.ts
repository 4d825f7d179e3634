import { type ClientConfig, type ControllerContext, LiveConfig, type Logger } from "@reddwarf/client";
import { type EndpointSlice, EndpointSlices, SERVICE_NAME_LABEL } from "@reddwarf/core";
import { httpsUrl, isLoopbackUrl, KnownServers, serversOf } from "@reddwarf/daemon";

const API_SLICES = { namespace: "default", labelSelector: `${SERVICE_NAME_LABEL}=kubernetes` };

/** The API servers that this agent can use: those that it was given, and those that it has heard of since. */
export class ApiServers {
  /** Follows the given config, and adds the servers that were learnt. */
  readonly live: LiveConfig;

  private constructor(
    private given: ClientConfig,
    private readonly known: KnownServers,
    private readonly logger: Logger,
  ) {
    this.live = new LiveConfig(given);
    this.publish();
  }

  static async open(
    given: ClientConfig,
    directory: string,
    { logger, signal }: Pick<ControllerContext, "logger" | "signal">,
  ): Promise<ApiServers> {
    const known = await KnownServers.open(directory);
    const servers = new ApiServers(given.live?.current ?? given, known, logger);
    const unsubscribe = given.live?.subscribe((changed) => {
      servers.given = changed;
      servers.publish();
    });
    signal.addEventListener("abort", () => unsubscribe?.());
    return servers;
  }

  /** Learns from the endpoints of the `kubernetes` Service, unless the API is this host's alone. */
  async follow({ client, watchSet }: ControllerContext): Promise<void> {
    if (serversOf(this.given).every(isLoopbackUrl)) return;
    // Another cluster may not let its nodes see them.
    const refusal = await client.list(EndpointSlices, API_SLICES).catch((error: unknown) => error);
    if ((refusal as { code?: unknown }).code === 403) return;
    await watchSet.feed(EndpointSlices, API_SLICES, {
      pick: urlsOf,
      replace: (lists) => this.learn(lists.flat()),
      apply: ({ type, object }) => this.learn(type === "DELETED" ? [] : urlsOf(object)),
    });
  }

  learn(urls: readonly string[]): void {
    this.known.learn(urls).catch((error: unknown) => {
      this.logger.warn({ error: String(error) }, "could not write down the API servers");
    });
    this.publish();
  }

  private publish(): void {
    const { given, known } = this;
    this.live.update({ ...given, otherServers: [...(given.otherServers ?? []), ...known.urls] });
  }
}

function urlsOf(slice: Partial<EndpointSlice>): string[] {
  // An empty list may come as null.
  const [endpoints, port] = [slice.endpoints ?? [], slice.ports?.[0]?.port];
  return port ? endpoints.flatMap(({ addresses }) => addresses.map((each) => httpsUrl(each, port))) : [];
}

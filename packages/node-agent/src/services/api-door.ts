import { formatIpv4, type Ipv4Range } from "@reddwarf/core";
import { gatewayOf } from "../network/leases";
import { type Backend, type Frontend, isLoopback, isWithin, ownAddresses } from "./forwarder";
import { openRelay, type Relay } from "./relay";

export const API_SERVICE = "default/kubernetes";

/**
 * A server that listens on the loopback alone has no endpoint to publish. Pods then reach it through a relay on
 * their gateway, to the server of this agent's kubeconfig.
 */
export class ApiDoor {
  private readonly server: Backend;
  private relay: (Relay & { readonly range: Ipv4Range }) | undefined;

  constructor(
    serverUrl: string,
    private readonly signal: AbortSignal,
  ) {
    const { hostname, port } = new URL(serverUrl);
    this.server = { address: hostname.replace(/^\[|\]$/g, ""), port: Number(port || 443) };
  }

  /** The `kubernetes` Service's frontends, with the relay behind those that have no backend. */
  async complete(frontends: readonly Frontend[], range: Ipv4Range): Promise<readonly Frontend[]> {
    if (frontends.every(({ backends }) => backends.length > 0)) return frontends;
    const address = formatIpv4(gatewayOf(range));
    if (this.relay?.range !== range) {
      this.relay?.close();
      const isInsider = (caller = "") => isWithin(caller, range) || ownAddresses().includes(caller);
      const relay = await openRelay(
        { address, port: 0 },
        ({ remoteAddress }) => (isInsider(remoteAddress) ? this.server : undefined),
        this.signal,
      );
      this.relay = { ...relay, range };
    }
    const backends = [{ address, port: this.relay.port }];
    return frontends.map((each) =>
      each.isInternal && each.backends.length === 0 ? { ...each, backends } : each,
    );
  }

  /** Such a frontend would cut this agent off from the API, and so could never be taken back. */
  wouldCapture({ protocol, address, port }: Frontend): boolean {
    const { server } = this;
    if (protocol !== "TCP" || port !== server.port) return false;
    if (address) return address === server.address;
    return isLoopback(server.address) || ownAddresses().includes(server.address);
  }
}

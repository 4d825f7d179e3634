import { createSocket, type RemoteInfo, type Socket } from "node:dgram";
import { once } from "node:events";
import { errorCode } from "@reddwarf/daemon";
import type { Backend } from "../forwarder";
import type { Balancer } from "./balancer";

export interface UdpLimits {
  readonly flows: number;
  readonly idleMs: number;
}

/** Datagrams that may wait to be sent, on one socket. Further ones are dropped, as a full link would. */
const QUEUED_MAX = 256;

/** One client's address and port, tied to one backend through a socket of its own. */
class Flow {
  private readonly socket = createSocket("udp4");
  private readonly timer: NodeJS.Timeout;
  /** Until the socket is connected. */
  private early: Buffer[] | undefined = [];
  private hasEnded = false;

  constructor(
    readonly backend: Backend,
    idleMs: number,
    private readonly on: { reply(datagram: Buffer): void; end(): void },
  ) {
    this.timer = setTimeout(() => this.end(), idleMs);
    // After a refusal the client's next datagram starts a new flow.
    this.socket.on("error", () => this.end());
    this.socket.on("message", (datagram) => {
      this.timer.refresh();
      on.reply(datagram);
    });
    this.socket.on("connect", () => {
      const { early = [] } = this;
      this.early = undefined;
      for (const datagram of early) this.send(datagram);
    });
    this.socket.connect(backend.port, backend.address);
  }

  send(datagram: Buffer): void {
    if (this.hasEnded) return;
    this.timer.refresh();
    if ((this.early?.length ?? this.socket.getSendQueueCount()) >= QUEUED_MAX) return;
    if (this.early) this.early.push(datagram);
    else this.socket.send(datagram);
  }

  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    clearTimeout(this.timer);
    this.socket.close();
    this.on.end();
  }
}

/** The UDP flows of all frontends. */
export class UdpFlows {
  /** The one whose client has been silent longest comes first. */
  private readonly all = new Set<Flow>();

  constructor(private readonly limits: UdpLimits) {}

  /** Resolves with what stops the listening, and ends its flows. Replies leave from this address and port. */
  async listen({ address, port }: Backend, balancer: Balancer): Promise<() => void> {
    const socket = createSocket("udp4");
    await once(socket.bind(port, address), "listening").catch((error: unknown) => {
      socket.close();
      const why = errorCode(error) === "EADDRINUSE" ? "the port is in use" : String(error);
      throw new Error(`cannot listen on ${address}:${port}: ${why}`, { cause: error });
    });
    const flows = new Map<string, Flow>();
    socket.on("error", () => undefined);
    socket.on("message", (datagram, client) => {
      // No reply can be sent there.
      if (client.port === 0) return;
      const key = `${client.address}:${client.port}`;
      const held = flows.get(key);
      if (held && !balancer.allows(client.address, held.backend)) held.end();
      const flow = flows.get(key) ?? this.open(socket, client, balancer, () => flows.delete(key));
      if (!flow) return;
      flows.set(key, flow);
      this.all.delete(flow);
      this.all.add(flow);
      flow.send(datagram);
    });
    return () => {
      for (const flow of flows.values()) flow.end();
      socket.close();
    };
  }

  private open(front: Socket, client: RemoteInfo, balancer: Balancer, forget: () => void): Flow | undefined {
    const backend = balancer.choose(client.address);
    if (!backend) return undefined;
    const [stalest] = this.all;
    if (this.all.size >= this.limits.flows) stalest?.end();
    const flow: Flow = new Flow(backend, this.limits.idleMs, {
      reply: (datagram) => {
        if (front.getSendQueueCount() < QUEUED_MAX) front.send(datagram, client.port, client.address);
      },
      end: () => {
        this.all.delete(flow);
        forget();
      },
    });
    return flow;
  }
}

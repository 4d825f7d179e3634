import { randomInt } from "node:crypto";
import type { ControllerContext } from "@reddwarf/client";
import { Ipv4Range } from "@reddwarf/core";
import { type Backend, type Frontend, isLoopback, isWithin } from "./forwarder";
import { openRelay, type Relay } from "./relay";

/**
 * Serves TCP frontends on the loopback, which the kernel doesn't forward: those that name such an address, and on a
 * node whose address is one, as under a default `reddwarf up`, its node ports and host ports.
 */
export class LoopbackDoors {
  private readonly frontends = new Map<string, Frontend>();
  private readonly relays = new Map<string, Relay>();
  private readonly complainedOf = new Set<string>();

  constructor(
    private readonly nodeAddress: string,
    private readonly context: Pick<ControllerContext, "logger" | "signal">,
  ) {}

  /** Also tries again those whose port was in use. */
  async update(changes: ReadonlyMap<string, Frontend | undefined>): Promise<void> {
    for (const [key, frontend] of changes) {
      if (frontend?.protocol === "TCP" && isLoopback(frontend.address ?? this.nodeAddress)) {
        this.frontends.set(key, frontend);
        continue;
      }
      this.relays.get(key)?.close();
      for (const held of [this.frontends, this.relays, this.complainedOf]) held.delete(key);
    }
    for (const [key, frontend] of this.frontends) if (!this.relays.has(key)) await this.open(key, frontend);
  }

  private async open(key: string, { address = this.nodeAddress, port }: Frontend): Promise<void> {
    const { logger, signal } = this.context;
    try {
      this.relays.set(key, await openRelay({ address, port }, () => choose(this.frontends.get(key)), signal));
    } catch (error) {
      if (!this.complainedOf.has(key))
        logger.warn({ error: String(error) }, "could not forward a port of the loopback");
      this.complainedOf.add(key);
    }
  }
}

/** All callers are this host, so under affinity they all get the first. */
function choose(frontend: Frontend | undefined): Backend | undefined {
  if (!frontend?.backends.length) return undefined;
  const { backends, affinitySeconds, sourceRanges } = frontend;
  if (sourceRanges && !sourceRanges.some((range) => isWithin("127.0.0.1", Ipv4Range.parse(range))))
    return undefined;
  return backends[affinitySeconds ? 0 : randomInt(backends.length)];
}

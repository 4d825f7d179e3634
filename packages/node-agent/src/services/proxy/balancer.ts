import { randomInt } from "node:crypto";
import { Ipv4Range } from "@reddwarf/core";
import { type Backend, type Frontend, isWithin } from "../forwarder";

/** For each frontend. Beyond it, the client that was last seen longest ago is forgotten. */
const STICKY_CLIENTS_MAX = 65_536;

export const isSame = (a: Backend, b: Backend) => a.port === b.port && a.address === b.address;

/** Says which backends of one frontend a client may have. It outlives changes of that frontend. */
export class Balancer {
  private frontend!: Frontend;
  private admitted: readonly (Ipv4Range | undefined)[] | undefined;
  private readonly sticky = new Map<string, { backend: Backend; seenAt: number }>();

  constructor(
    frontend: Frontend,
    /** Whether a client is this host or one of its pods. */
    private readonly isInsider: (client: string) => boolean,
  ) {
    this.set(frontend);
  }

  set(frontend: Frontend): void {
    this.frontend = frontend;
    this.admitted = frontend.sourceRanges?.map((text) => Ipv4Range.parse(text));
    if (!frontend.affinitySeconds) this.sticky.clear();
  }

  /** Undefined refuses the client. */
  choose(client: string, failed: readonly Backend[] = []): Backend | undefined {
    const all = this.backendsFor(client);
    const left = failed.length > 0 ? all.filter((each) => !failed.some((bad) => isSame(bad, each))) : all;
    if (left.length === 0) return undefined;
    const backend = this.lastOf(client, left) ?? left[randomInt(left.length)];
    if (backend && this.frontend.affinitySeconds) this.remember(client, backend);
    return backend;
  }

  allows(client: string, backend: Backend): boolean {
    return this.backendsFor(client).some((each) => isSame(each, backend));
  }

  private backendsFor(client: string): readonly Backend[] {
    const { backends, localBackends } = this.frontend;
    if (this.admitted && !this.admitted.some((range) => isWithin(client, range))) return [];
    return localBackends && !this.isInsider(client) ? localBackends : backends;
  }

  private lastOf(client: string, among: readonly Backend[]): Backend | undefined {
    const last = this.sticky.get(client);
    const isRecent = last && performance.now() - last.seenAt < (this.frontend.affinitySeconds ?? 0) * 1000;
    return isRecent ? among.find((each) => isSame(each, last.backend)) : undefined;
  }

  private remember(client: string, backend: Backend): void {
    this.sticky.delete(client);
    this.sticky.set(client, { backend, seenAt: performance.now() });
    if (this.sticky.size <= STICKY_CLIENTS_MAX) return;
    const [oldest = ""] = this.sticky.keys();
    this.sticky.delete(oldest);
  }
}

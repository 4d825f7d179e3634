// The backends of the `kubernetes` Service. Each server adds itself and removes those that are not ready, so
// nothing is written while all is well.
import { Agent, get } from "node:https";
import { aborted, pause } from "@reddwarf/client";
import {
  type Endpoints,
  EndpointSlices,
  EndpointsResource,
  jsonEqual,
  SERVICE_NAME_LABEL,
} from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import { endpointsKind } from "../kinds/core/endpoints";
import { endpointSliceKind } from "../kinds/discovery/endpoint-slice";
import { lookUp } from "../kinds/storage";
import { deleteObject } from "../rest/delete";
import type { Services } from "../rest/services";
import { ensureObject, ownWriteOptions } from "./seed";

export interface Server {
  readonly ip: string;
  readonly port: number;
}

const REF = { namespace: "default", name: "kubernetes" };
const ROUND_MS = 1000;
const ANSWER_MS = 2000;
const MISSES_MAX = 3;
const PROBES = new Agent({ keepAlive: true, rejectUnauthorized: false });

export class ApiEndpoints {
  /** By server, the rounds in a row in which it has not answered. */
  private misses = new Map<string, number>();

  /** Absent if this server has no address that another host could use. */
  private self: Server | undefined;

  constructor(private readonly services: Services) {}

  /** The next round lists it. A former address drops off as a dead server's does. */
  moveTo(self: Server): void {
    this.self = self;
  }

  /** Resolves after the signal, when this server has left the list. The last one stays on it, for its return. */
  async run(context: DaemonContext): Promise<void> {
    void this.keepUp(context);
    await aborted(context.signal);
    const { self } = this;
    this.self = undefined;
    const others = (listed: Server[]) => listed.filter((server) => !jsonEqual(server, self));
    if (!self || others(this.listed).length === 0) return;
    // If the store is out of reach, the others will notice.
    await Promise.race([this.write(others).catch(() => undefined), aborted(AbortSignal.timeout(ROUND_MS))]);
  }

  /** Puts this server on the list, and takes off those that are dead. */
  join(): Promise<void> {
    const isAlive = (server: Server) => (this.misses.get(nameOf(server)) ?? 0) < MISSES_MAX;
    return this.write((listed) => [...listed.filter(isAlive), ...(this.self ? [this.self] : [])]);
  }

  get others(): Server[] {
    return this.listed.filter((server) => !jsonEqual(server, this.self));
  }

  get listed(): Server[] {
    return serversOf(lookUp(this.services.store, EndpointsResource, REF));
  }

  private async keepUp({ logger, signal }: DaemonContext): Promise<void> {
    await pause(ROUND_MS, signal);
    while (!signal.aborted) {
      await this.probe();
      await this.join().catch((error: unknown) =>
        logger.debug({ error: String(error) }, "could not write the API's endpoints"),
      );
      await pause(ROUND_MS, signal);
    }
  }

  private async probe(): Promise<void> {
    const counts = this.others.map(async (server) => {
      const before = this.misses.get(nameOf(server)) ?? 0;
      return [nameOf(server), (await isReady(server)) ? 0 : before + 1] as const;
    });
    this.misses = new Map(await Promise.all(counts));
  }

  /** The Endpoints are the list, and the slices follow it: one for each port, since a slice has but one. */
  private async write(change: (listed: Server[]) => Server[]): Promise<void> {
    const { services } = this;
    const portsBefore = this.listed.map(({ port }) => port);
    const metadata = { ...REF, labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } };
    await ensureObject(services, endpointsKind, { metadata, subsets: subsetsOf(change([])) }, (present) => {
      const subsets = subsetsOf(change(serversOf(present)));
      return jsonEqual(subsets, present.subsets) ? undefined : { ...present, subsets };
    });
    const slices = slicesOf(this.listed);
    for (const slice of slices) {
      const { endpoints, ports } = slice;
      await ensureObject(services, endpointSliceKind, slice, (present) =>
        jsonEqual([present.endpoints, present.ports], [endpoints, ports])
          ? undefined
          : { ...present, endpoints, ports },
      );
    }
    for (const ref of portsBefore.map((_, index) => sliceRef(index)).slice(slices.length)) {
      if (lookUp(services.store, EndpointSlices, ref))
        await deleteObject(services, endpointSliceKind, ref, {}, ownWriteOptions());
    }
  }
}

const nameOf = ({ ip, port }: Server) => `${ip}:${port}`;
const sliceRef = (index: number) => ({ ...REF, name: index === 0 ? REF.name : `${REF.name}-${index + 1}` });

function serversOf(endpoints: Endpoints | undefined): Server[] {
  return (endpoints?.subsets ?? []).flatMap(({ addresses = [], ports = [] }) =>
    ports.flatMap(({ port }) => addresses.map(({ ip }) => ({ ip, port }))),
  );
}

function subsetsOf(servers: readonly Server[]) {
  const ports = [...new Set(servers.map(({ port }) => port))].sort((a, b) => a - b);
  const subsets = ports.map((port) => ({
    addresses: [...new Set(servers.filter((server) => server.port === port).map(({ ip }) => ip))]
      .sort()
      .map((ip) => ({ ip })),
    ports: [{ name: "https", port, protocol: "TCP" as const }],
  }));
  return subsets.length > 0 ? subsets : undefined;
}

function slicesOf(servers: readonly Server[]) {
  return (subsetsOf(servers) ?? []).map(({ addresses, ports }, index) => ({
    metadata: { ...sliceRef(index), labels: { [SERVICE_NAME_LABEL]: REF.name } },
    addressType: "IPv4" as const,
    endpoints: addresses.map(({ ip }) => ({ addresses: [ip], conditions: { ready: true } })),
    ports,
  }));
}

/** One that hangs, or has lost the store, still takes connections. Nothing secret is sent, and no more is believed. */
function isReady({ ip, port }: Server): Promise<boolean> {
  const options = { host: ip, port, path: "/readyz", agent: PROBES, signal: AbortSignal.timeout(ANSWER_MS) };
  return new Promise((resolve) => {
    get(options, (answer) => resolve((answer.resume().statusCode ?? 500) < 500)).on("error", () =>
      resolve(false),
    );
  });
}

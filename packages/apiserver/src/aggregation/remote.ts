import { type APIServiceCondition, type APIServiceSpec, apiVersionOf } from "@reddwarf/core";
import type { KeyPair } from "@reddwarf/daemon";
import { MASTERS_GROUP, type User } from "../auth/user";
import type { Store } from "../store/store";
import { describeFailure, fetchJson } from "../webhooks/caller";
import { type Destination, destinationOf, Unreachable } from "../webhooks/destination";
import { identityHeaders } from "./headers";
import { AVAILABLE } from "./kind";
import { aggregatedResources } from "./resources";

const PROBER: User = { username: "system:kube-aggregator", groups: [MASTERS_GROUP] };
const PROBE_MS_MAX = 5000;
const PROBE_PERIOD_MS = { available: 10_000, failing: 2000 };

/** One API group version that another server serves, and what this API server has seen of it. */
export class Remote {
  readonly group: string;
  readonly version: string;
  /** Undefined before the first probe has ended. */
  condition: APIServiceCondition | undefined;
  /** For aggregated discovery, while it is available. */
  resources: object[] | undefined;
  private probing: Promise<void> | undefined;
  private nextProbeMs = 0;

  constructor(
    private readonly store: Store,
    readonly spec: APIServiceSpec,
    private readonly identity: () => Promise<KeyPair>,
  ) {
    ({ group: this.group = "", version: this.version = "" } = spec);
  }

  /** Throws Unreachable. */
  async requestOptions(user: User): Promise<Destination> {
    const { headers, ...destination } = destinationOf(this.store, this.spec);
    return {
      ...destination,
      ...(await this.identity()),
      rejectUnauthorized: !this.spec.insecureSkipTLSVerify,
      headers: { ...headers, ...identityHeaders(user) },
    };
  }

  /** A Service that has lost its endpoints shows in the cache, and needs no waiting for the next probe. */
  get isDue(): boolean {
    if (this.probing) return false;
    try {
      if (this.resources) destinationOf(this.store, this.spec);
    } catch {
      return true;
    }
    return performance.now() >= this.nextProbeMs;
  }

  /** Asks for its discovery document, unless that is under way. */
  probe(): Promise<void> {
    return (this.probing ??= this.ask().finally(() => (this.probing = undefined)));
  }

  private async ask(): Promise<void> {
    try {
      const options = await this.requestOptions(PROBER);
      const request = {
        ...options,
        path: `/apis/${apiVersionOf(this)}`,
        headers: { ...options.headers, accept: "application/json" },
      };
      this.resources = aggregatedResources(await fetchJson(request, { timeoutMs: PROBE_MS_MAX }), this);
      this.condition = { type: AVAILABLE, status: "True", reason: "Passed", message: "all checks passed" };
    } catch (error) {
      const reason = error instanceof Unreachable ? error.reason : "FailedDiscoveryCheck";
      this.resources = undefined;
      this.condition = { type: AVAILABLE, status: "False", reason, message: describeFailure(error) };
    }
    this.nextProbeMs = performance.now() + PROBE_PERIOD_MS[this.resources ? "available" : "failing"];
  }
}

import type { Logger, Metrics } from "@reddwarf/daemon";
import type { Authorizer } from "../../auth/authorizer";
import type { Endpoint } from "../../rest/request";
import type { Store } from "../../store/store";

/** What webhooks and policies need of the server. */
export interface Surroundings {
  readonly store: Store;
  readonly authorizer: Authorizer;
  readonly logger: Logger;
  readonly metrics: Metrics;
  readonly customEndpoints: () => readonly Endpoint[];
  readonly maxRequestsInflight: number;
}

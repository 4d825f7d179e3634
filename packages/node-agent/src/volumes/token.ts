import { backoffMs, type ControllerContext, pause, resourcePath } from "@reddwarf/client";
import {
  keyOf,
  type Pod,
  ServiceAccounts,
  type ServiceAccountTokenProjection,
  type TokenRequest,
} from "@reddwarf/core";

const RETRY = { firstMs: 200, maxMs: 10_000 };
const RENEW_AT_SHARE = 0.8;
const AGE_MS_MAX = 24 * 3600 * 1000;
const DEFAULT_LIFETIME_SECONDS = 3600;

/** A ServiceAccount token that is bound to a pod, and renewed until the signal fires. */
export class RotatingToken {
  /** The latest. It stays while a renewal fails. */
  value: string | undefined;
  /** Why the last request failed. */
  failure: string | undefined;

  constructor(
    private readonly pod: Pod,
    private readonly projection: ServiceAccountTokenProjection,
    private readonly api: Pick<ControllerContext, "client" | "logger" | "signal">,
    onChange: () => void,
  ) {
    void this.rotate(onChange);
  }

  private async rotate(onChange: () => void): Promise<void> {
    const { logger, signal } = this.api;
    for (let failures = 0; !signal.aborted;) {
      let delayMs: number;
      try {
        const { spec, status } = await this.request();
        [this.value, this.failure, failures] = [status.token, undefined, 0];
        // By its lifetime and not by its expiry date, so that the two hosts' clocks need not agree.
        const lifetimeMs = (spec.expirationSeconds ?? DEFAULT_LIFETIME_SECONDS) * 1000;
        delayMs = Math.min(lifetimeMs * RENEW_AT_SHARE, AGE_MS_MAX) * (1 - Math.random() / 50);
      } catch (error) {
        this.failure = `failed to fetch token: ${(error as Error).message}`;
        delayMs = backoffMs(RETRY, ++failures);
        if (failures === 1 && this.value !== undefined) {
          logger.warn(
            { pod: keyOf(this.pod.metadata), error: String(error) },
            "could not renew a token; retrying",
          );
        }
      }
      onChange();
      await pause(delayMs, signal);
    }
  }

  private async request(): Promise<TokenRequest> {
    const { namespace, name, uid } = this.pod.metadata;
    const { audience, expirationSeconds } = this.projection;
    const account = { namespace, name: this.pod.spec.serviceAccountName || "default", subresource: "token" };
    return (await this.api.client.transport.request("POST", resourcePath(ServiceAccounts, account), {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenRequest",
      spec: {
        audiences: audience ? [audience] : [],
        expirationSeconds,
        boundObjectRef: { apiVersion: "v1", kind: "Pod", name, uid },
      },
    })) as TokenRequest;
  }
}

import {
  type CertificateSigningRequest,
  type CertificateSigningRequestStatus,
  isConditionTrue,
  isNotFound,
  timestamp,
} from "@reddwarf/core";
import { type DaemonContext, type Logger, readSigningRequest, signClientRequest } from "@reddwarf/daemon";
import { pemOf, signingRequestKind } from "../../kinds/certificates/signing-request";
import { collectionOf, fromStored } from "../../kinds/storage";
import { deleteObject } from "../../rest/delete";
import { type Services, transact } from "../../rest/services";
import type { Credentials } from "../../setup/credentials";
import { ownWriteOptions } from "../../setup/seed";
import type { Watcher } from "../../store/cache/watcher";
import { isPreapproved, obstacleToSigning, OUR_SIGNERS } from "./policy";

const HOUR_MS = 3_600_000;
const DAY_SECONDS = 86_400;
/** So often all requests are looked at again: rights may have changed, and old requests are removed. */
const ROUND_MS = 60_000;
const RETRY_MS = 5000;

/** Approves and signs requests. Every API server runs one: if two sign at once, the store takes the first. */
export class Signer {
  constructor(
    private readonly services: Services,
    private readonly credentials: Credentials,
  ) {}

  async run({ logger, signal }: DaemonContext): Promise<void> {
    while (!signal.aborted) {
      const watcher = this.services.store.watch(collectionOf(signingRequestKind), {});
      watcher.servesClient = false;
      await this.round(watcher, logger, signal).finally(watcher.close);
    }
  }

  /** Looks at every request, and then at each change, until the round is over or the watch breaks. */
  private async round(watcher: Watcher, logger: Logger, signal: AbortSignal): Promise<void> {
    let endsAtMs = Date.now() + ROUND_MS;
    while (!signal.aborted && !watcher.hasFallenBehind) {
      const [item] = watcher.take(1);
      if (item?.type === "ERROR" || (!item && Date.now() >= endsAtMs)) return;
      if (!item) await nextEvent(watcher, endsAtMs - Date.now());
      if (item?.type !== "ADDED" && item?.type !== "MODIFIED") continue;
      try {
        await this.handle(fromStored(signingRequestKind, item.object));
      } catch (error) {
        if (isNotFound(error)) continue;
        logger.warn({ key: item.object.key, error: String(error) }, "could not work on a signing request");
        endsAtMs = Math.min(endsAtMs, Date.now() + RETRY_MS);
      }
    }
  }

  private async handle(seen: CertificateSigningRequest): Promise<void> {
    const { name, uid } = seen.metadata;
    if (isStale(seen)) {
      await deleteObject(
        this.services,
        signingRequestKind,
        { name },
        { preconditions: { uid } },
        ownWriteOptions(),
      );
    } else if (awaitsUs(seen)) {
      await transact(this.services, signingRequestKind, { name }, ownWriteOptions(), async (current) => {
        const request = current && fromStored(signingRequestKind, current);
        const status = request && awaitsUs(request) && (await this.decide(request));
        return status ? { op: "put", object: Object.assign(request, { status }) } : undefined;
      });
    }
  }

  private async decide({
    spec,
    status,
  }: CertificateSigningRequest): Promise<CertificateSigningRequestStatus | undefined> {
    const pem = pemOf(spec.request);
    const subject = await readSigningRequest(pem);
    const conditions = [...(status.conditions ?? [])];
    if (!isConditionTrue(conditions, "Approved")) {
      if (!isPreapproved(this.services.authorizer, spec, subject)) return undefined;
      conditions.push(
        condition("Approved", "AutoApproved", "Its author may obtain this node's certificate."),
      );
    }
    const obstacle = obstacleToSigning(spec, subject);
    if (obstacle)
      return { conditions: [...conditions, condition("Failed", "SignerValidationFailure", obstacle)] };
    const { authority, lifetimeDays: daysMax } = this.credentials;
    const lifetimeDays = Math.min((spec.expirationSeconds ?? Infinity) / DAY_SECONDS, daysMax);
    const certificate = await signClientRequest(pem, lifetimeDays, authority);
    return { conditions, certificate: Buffer.from(certificate).toString("base64") };
  }
}

function nextEvent(watcher: Watcher, timeoutMs: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, timeoutMs).unref();
    watcher.onReady = () => {
      clearTimeout(timer);
      resolve();
    };
  });
}

function isSettled({ status: { certificate, conditions } }: CertificateSigningRequest): boolean {
  return (
    Boolean(certificate) || isConditionTrue(conditions, "Denied") || isConditionTrue(conditions, "Failed")
  );
}

function awaitsUs(request: CertificateSigningRequest): boolean {
  return OUR_SIGNERS.includes(request.spec.signerName) && !isSettled(request);
}

/** A request is kept for an hour once it is settled, and for a day while it waits. */
export function isStale(request: CertificateSigningRequest, nowMs = Date.now()): boolean {
  const { metadata, status } = request;
  const times = [
    metadata.creationTimestamp,
    ...(status.conditions ?? []).map(({ lastUpdateTime }) => lastUpdateTime),
  ];
  const keptMs = isSettled(request) ? HOUR_MS : 24 * HOUR_MS;
  return times.every((time) => !time || nowMs - Date.parse(time) > keptMs);
}

function condition(type: string, reason: string, message: string) {
  const now = timestamp();
  return { type, status: "True", reason, message, lastUpdateTime: now, lastTransitionTime: now };
}

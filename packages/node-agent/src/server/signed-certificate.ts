import { X509Certificate } from "node:crypto";
import { join } from "node:path";
import { backoffMs, type Client, pause } from "@reddwarf/client";
import {
  type DaemonContext,
  type KeyPair,
  renewalTimeMs,
  UserError,
  daysUntilExpiry,
} from "@reddwarf/daemon";
import { readRecord, writeRecord } from "../host/records";
import { requestCertificate } from "../node/certificate-request";
import type { AgentServer } from "./server";

const RETRY = { firstMs: 500, maxMs: 60_000 };

interface Holder {
  readonly nodeName: string;
  readonly address: string;
  /** The agent's own. */
  readonly directory: string;
  readonly server: AgentServer;
  readonly client: Client;
}

/** For callers that check a kubelet's certificate against the cluster's CA. Resolves after the signal, or a denial. */
export async function keepCertificateSigned(
  { nodeName, address, directory, server, client }: Holder,
  context: Pick<DaemonContext, "logger" | "signal">,
): Promise<void> {
  const { logger, signal } = context;
  const isStopped = () => signal.aborted;
  const path = join(directory, "signed-serving-certificate.json");
  const kept = readRecord(path) as KeyPair | undefined;
  let pair = kept && isValidFor(kept, nodeName, address) ? kept : undefined;
  if (pair) server.present(pair);
  for (let failures = 0; !isStopped();) {
    if (pair && Date.now() < renewalTimeMs(pair.cert)) {
      await pause(RETRY.maxMs, signal);
      continue;
    }
    try {
      pair = await requestCertificate(client, { nodeName, hosts: [nodeName, address] }, context);
      server.present(pair);
      writeRecord(path, pair);
      logger.info("the cluster has signed the agent's serving certificate");
      failures = 0;
    } catch (error) {
      if (isStopped()) return;
      if (error instanceof UserError) {
        logger.error(`${error.message}; restart the agent to ask again`);
        return;
      }
      logger.warn({ error: String(error) }, "could not get a serving certificate; retrying");
    }
    await pause(backoffMs(RETRY, ++failures), signal);
  }
}

function isValidFor({ cert }: KeyPair, name: string, address: string): boolean {
  const certificate = new X509Certificate(cert);
  return daysUntilExpiry(cert) > 0 && Boolean(certificate.checkHost(name) && certificate.checkIP(address));
}

import { join } from "node:path";
import { backoffMs, Client, type ClientConfig, pause } from "@reddwarf/client";
import {
  CertificateSigningRequests,
  findCondition,
  NODE_CLIENT_SIGNER,
  NODE_USER_PREFIX,
  NODES_GROUP,
  REDDWARF_VERSION,
  SelfSubjectAccessReviews,
  StatusError,
} from "@reddwarf/core";
import {
  createSigningRequest,
  type DaemonContext,
  daysUntilExpiry,
  type KeyPair,
  printKeyPair,
  readKeyPair,
  UserError,
  writeFileAtomically,
} from "@reddwarf/daemon";
import { persist } from "./node/persist";

const RENEW_WITHIN_DAYS = 120;
const RENEWAL_MS_MAX = 10_000;
const POLL = { firstMs: 10, maxMs: 2000 };
/** By this many looks, about a second has passed, and nothing approves the request by itself. */
const POLLS_BEFORE_NOTICE = 7;

interface Applicant {
  readonly nodeName: string;
  /** The agent's own. */
  readonly directory: string;
}

type Context = Pick<DaemonContext, "logger" | "signal">;

/**
 * The credentials under which the agent works: the given ones if they can run this node, as its own or an
 * admin's can. Any others serve only to obtain the node's certificate, which is kept for later starts.
 */
export function nodeCredentials(
  given: ClientConfig,
  node: Applicant,
  context: Context,
): Promise<ClientConfig> {
  const { nodeName, directory } = node;
  const path = join(directory, "client-certificate.pem");
  const withPair = (pair: KeyPair): ClientConfig => ({ ...given, token: undefined, ...pair });

  async function obtain(asker: ClientConfig, signal: AbortSignal): Promise<ClientConfig> {
    const pair = await using(asker, signal, (client) =>
      requestCertificate(client, nodeName, { ...context, signal }),
    );
    await writeFileAtomically(path, printKeyPair(pair));
    return withPair(pair);
  }

  return persist(nodeName, context, async () => {
    const { logger, signal } = context;
    const kept = await readKeyPair(path);
    const canRun = (config: ClientConfig) => using(config, signal, (client) => canRunNode(client, nodeName));
    const [givenServes, keptServes] = await Promise.all([canRun(given), kept && canRun(withPair(kept))]);
    if (givenServes) return given;
    if (!kept || !keptServes) return obtain(given, signal);
    const current = withPair(kept);
    if (daysUntilExpiry(kept.cert) > RENEW_WITHIN_DAYS) return current;
    return obtain(current, AbortSignal.any([signal, AbortSignal.timeout(RENEWAL_MS_MAX)])).catch(
      (error: unknown) => {
        logger.warn({ error: String(error) }, "could not renew the node's certificate; using the old one");
        return current;
      },
    );
  });
}

async function using<T>(
  config: ClientConfig,
  signal: AbortSignal,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const client = new Client(config, { userAgent: `reddwarf-agent/${REDDWARF_VERSION}` });
  const close = () => client.close();
  signal.addEventListener("abort", close);
  try {
    return await work(client);
  } finally {
    signal.removeEventListener("abort", close);
    close();
  }
}

async function canRunNode(client: Client, name: string): Promise<boolean> {
  const resourceAttributes = { verb: "update", resource: "nodes", subresource: "status", name };
  try {
    return (await client.create(SelfSubjectAccessReviews, { metadata: {}, spec: { resourceAttributes } }))
      .status.allowed;
  } catch (error) {
    if (error instanceof StatusError && [401, 403].includes(error.code)) return false;
    throw error;
  }
}

/** The private key never leaves this host. */
async function requestCertificate(
  client: Client,
  nodeName: string,
  { logger, signal }: Context,
): Promise<KeyPair> {
  const subject = { commonName: NODE_USER_PREFIX + nodeName, organizations: [NODES_GROUP] };
  const { request, key } = await createSigningRequest(subject);
  const { metadata } = await client.create(CertificateSigningRequests, {
    metadata: { generateName: "node-" },
    spec: {
      request: Buffer.from(request).toString("base64"),
      signerName: NODE_CLIENT_SIGNER,
      usages: ["digital signature", "client auth"],
    },
  });
  for (let polls = 1; ; polls++) {
    await pause(backoffMs(POLL, polls), signal);
    const { certificate, conditions } = (await client.get(CertificateSigningRequests, metadata)).status;
    if (certificate) return { cert: Buffer.from(certificate, "base64").toString(), key };
    const refusal = findCondition(conditions, "Denied") ?? findCondition(conditions, "Failed");
    if (refusal) {
      const why = refusal.message ?? refusal.reason ?? refusal.type;
      throw new UserError(
        `the request ${metadata.name} for the certificate of node ${nodeName} was refused: ${why}`,
      );
    }
    if (polls === POLLS_BEFORE_NOTICE)
      logger.warn(`waiting for the node's certificate: kubectl certificate approve ${metadata.name}`);
  }
}

/** The first authority that a kubeconfig trusts. Any after it vouch for the server, and must not for callers. */
export function clusterAuthority({ ca = "" }: ClientConfig): string | undefined {
  return /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/.exec(ca)?.[0];
}

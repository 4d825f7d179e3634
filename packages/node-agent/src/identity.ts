import { join } from "node:path";
import { backoffMs, Client, type ClientConfig, LiveConfig, pause } from "@reddwarf/client";
import { REDDWARF_VERSION, StatusError } from "@reddwarf/core";
import {
  type DaemonContext,
  daysUntilExpiry,
  type KeyPair,
  printKeyPair,
  readKeyPair,
  renewalTimeMs,
  UserError,
  writeFileAtomically,
} from "@reddwarf/daemon";
import { requestCertificate } from "./node/certificate-request";
import { isAllowed } from "./node/cluster";
import { persist } from "./node/persist";

const RENEWAL_RETRY = { firstMs: 500, maxMs: 60_000 };

interface Applicant {
  readonly nodeName: string;
  /** The agent's own. */
  readonly directory: string;
}

type Context = Pick<DaemonContext, "logger" | "signal">;

/**
 * The credentials under which the agent works: the given ones if they can run this node, as its own or an
 * admin's can. Any others serve only to obtain the node's certificate, which is kept for later starts and renewed
 * until the signal.
 */
export function nodeCredentials(
  given: ClientConfig,
  node: Applicant,
  context: Context,
): Promise<ClientConfig> {
  const { nodeName } = node;
  const { signal } = context;
  const canRun = (config: ClientConfig) => using(config, signal, (client) => canRunNode(client, nodeName));
  return persist(nodeName, context, async () => {
    const kept = await readKeyPair(certificatePath(node.directory));
    const [givenServes, keptServes] = await Promise.all([
      canRun(given),
      kept && canRun(withPair(given, kept)),
    ]);
    if (givenServes) return given;
    if (!(kept && keptServes) && !given.cert && !given.token) throw new UserError(adviceToRejoin(node, kept));
    let pair = kept && keptServes ? kept : await obtain(given, node, context);

    const live = new LiveConfig(withPair(given, pair));
    const unsubscribe = given.live?.subscribe(() => live.update(withPair(given, pair)));
    void keepRenewed(given, pair, node, context, (renewed) =>
      live.update(withPair(given, (pair = renewed))),
    ).finally(unsubscribe);
    return live.current;
  });
}

export function certificatePath(agentDirectory: string): string {
  return join(agentDirectory, "client-certificate.pem");
}

function withPair(given: ClientConfig, pair: KeyPair): ClientConfig {
  return {
    ...(given.live?.current ?? given),
    token: undefined,
    tokenFile: undefined,
    live: undefined,
    ...pair,
  };
}

function adviceToRejoin({ nodeName }: Applicant, kept: KeyPair | undefined): string {
  const cause = kept && daysUntilExpiry(kept.cert) <= 0 ? "has expired" : "is missing, or not accepted";
  return (
    `the certificate of node ${nodeName} ${cause}: run "kubectl delete node ${nodeName}", ` +
    'and join again with the command from "reddwarf token create"'
  );
}

async function obtain(asker: ClientConfig, node: Applicant, context: Context): Promise<KeyPair> {
  const pair = await using(asker, context.signal, (client) =>
    requestCertificate(client, { nodeName: node.nodeName }, context),
  );
  await writeFileAtomically(certificatePath(node.directory), printKeyPair(pair));
  return pair;
}

async function keepRenewed(
  given: ClientConfig,
  first: KeyPair,
  node: Applicant,
  context: Context,
  onRenewed: (pair: KeyPair) => void,
): Promise<void> {
  const { logger, signal } = context;
  const isStopped = () => signal.aborted;
  for (let pair = first, failures = 0; !isStopped();) {
    const dueInMs = renewalTimeMs(pair.cert) - Date.now();
    // In steps, since a timer knows nothing of a clock that is set or a host that sleeps.
    await pause(Math.min(Math.max(dueInMs, backoffMs(RENEWAL_RETRY, failures)), RENEWAL_RETRY.maxMs), signal);
    if (Date.now() < renewalTimeMs(pair.cert)) continue;
    // An expired one can't ask for its successor.
    const asker = daysUntilExpiry(pair.cert) > 0 ? withPair(given, pair) : given;
    try {
      onRenewed((pair = await obtain(asker, node, context)));
      logger.info("renewed the node's certificate");
      failures = 0;
    } catch (error) {
      if (isStopped()) return;
      failures++;
      if (!asker.cert && !asker.token) {
        logger.error(adviceToRejoin(node, pair));
        return;
      }
      logger.warn({ error: String(error) }, "could not renew the node's certificate; retrying");
    }
  }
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
  try {
    return await isAllowed(client, { verb: "update", resource: "nodes", subresource: "status", name });
  } catch (error) {
    if (error instanceof StatusError && [401, 403].includes(error.code)) return false;
    throw error;
  }
}

/** The first authority that a kubeconfig trusts. Any after it vouch for the server, and must not for callers. */
export function clusterAuthority({ ca = "" }: ClientConfig): string | undefined {
  return /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/.exec(ca)?.[0];
}

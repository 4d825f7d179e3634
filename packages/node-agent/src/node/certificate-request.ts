import { backoffMs, type Client, pause } from "@reddwarf/client";
import {
  CertificateSigningRequests,
  findCondition,
  NODE_CLIENT_SIGNER,
  NODE_USER_PREFIX,
  NODES_GROUP,
} from "@reddwarf/core";
import { createSigningRequest, type DaemonContext, type KeyPair, UserError } from "@reddwarf/daemon";

const POLL = { firstMs: 10, maxMs: 2000 };
/** By this many looks, about a second has passed, and nothing approves the request by itself. */
const POLLS_BEFORE_NOTICE = 7;

const AS_CLIENT = { title: "certificate", signerName: NODE_CLIENT_SIGNER, usage: "client auth" } as const;
const AS_SERVER = {
  title: "serving certificate",
  signerName: "kubernetes.io/kubelet-serving",
  usage: "server auth",
} as const;

/** Has the cluster certify the node: with `hosts` as their server, else as a client. The private key stays here. */
export async function requestCertificate(
  client: Client,
  { nodeName, hosts }: { nodeName: string; hosts?: readonly string[] },
  { logger, signal }: Pick<DaemonContext, "logger" | "signal">,
): Promise<KeyPair> {
  const { title, signerName, usage } = hosts ? AS_SERVER : AS_CLIENT;
  const subject = { commonName: NODE_USER_PREFIX + nodeName, organizations: [NODES_GROUP] };
  const { request, key } = await createSigningRequest(subject, hosts);
  const { metadata } = await client.create(CertificateSigningRequests, {
    metadata: { generateName: "node-" },
    spec: {
      request: Buffer.from(request).toString("base64"),
      signerName,
      usages: ["digital signature", usage],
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
        `the request ${metadata.name} for the ${title} of node ${nodeName} was refused: ${why}`,
      );
    }
    if (polls === POLLS_BEFORE_NOTICE)
      logger.warn(`waiting for the node's ${title}: kubectl certificate approve ${metadata.name}`);
  }
}

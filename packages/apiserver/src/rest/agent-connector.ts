import { X509Certificate } from "node:crypto";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import type { PeerCertificate } from "node:tls";
import { type Node, SERVING_CERTIFICATE_ANNOTATION, StatusError } from "@reddwarf/core";
import type { KeyPair } from "@reddwarf/daemon";

const ANSWER_MS_MAX = 10_000;

/** Calls the kubelet routes of node agents, under the API server's own client certificate. */
export class AgentConnector {
  constructor(private readonly identity: KeyPair) {}

  /** Resolves when the answer's headers have come. Its body may then go on for ever. */
  async get(node: Node, path: string): Promise<IncomingMessage> {
    try {
      return await new Promise((resolve, reject) => {
        const request = https.get({ ...this.optionsFor(node), path, timeout: ANSWER_MS_MAX }, (response) => {
          request.setTimeout(0);
          resolve(response);
        });
        request.on("timeout", () => request.destroy(new Error("no answer"))).on("error", reject);
      });
    } catch (error) {
      const message = `cannot reach the agent of node "${node.metadata.name}": ${(error as Error).message}`;
      throw new StatusError(503, "ServiceUnavailable", message);
    }
  }

  private optionsFor({ metadata, status }: Node): https.RequestOptions {
    const host = status.addresses?.find(({ type }) => type === "InternalIP")?.address;
    const port = status.daemonEndpoints?.kubeletEndpoint?.Port;
    const certificate = metadata.annotations?.[SERVING_CERTIFICATE_ANNOTATION];
    if (!host || !port || !certificate) throw new Error("it has not published its address and certificate");
    // Exactly the published certificate is trusted, whatever address the node has today.
    const published = new X509Certificate(certificate).raw;
    const checkServerIdentity = (_host: string, { raw }: PeerCertificate) =>
      raw.equals(published)
        ? undefined
        : new Error("it showed another certificate than the one it published");
    return { ...this.identity, host, port, ca: certificate, checkServerIdentity, agent: false };
  }
}

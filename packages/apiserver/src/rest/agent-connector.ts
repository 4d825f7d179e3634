import { X509Certificate } from "node:crypto";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import type { PeerCertificate } from "node:tls";
import { type Node, SERVING_CERTIFICATE_ANNOTATION, StatusError } from "@reddwarf/core";
import type { KeyPair } from "@reddwarf/daemon";
import { textOf } from "../webhooks/caller";
import type { Upgraded } from "./request";

const ANSWER_MS_MAX = 10_000;
const KEEP_ALIVE_MS = 30_000;
const JSON_BYTES_MAX = 8 * 2 ** 20;
const COMPLAINT_BYTES_MAX = 64 * 1024;
const REASONS: Readonly<Record<number, string>> = {
  400: "BadRequest",
  404: "NotFound",
  503: "ServiceUnavailable",
};

/** Calls the kubelet routes of node agents, under the API server's own client certificate. */
export class AgentConnector {
  constructor(public identity: KeyPair) {}

  /** Resolves when the answer's headers have come. Its body may then go on for ever. */
  get(node: Node, path: string): Promise<IncomingMessage> {
    return this.call(node, { path }, 200);
  }

  async getJson<T>(node: Node, path: string, timeoutMs: number): Promise<T> {
    const answer = await this.call(node, { path, signal: AbortSignal.timeout(timeoutMs) }, 200);
    return JSON.parse(await textOf(answer, JSON_BYTES_MAX)) as T;
  }

  async put(node: Node, path: string): Promise<void> {
    (await this.call(node, { method: "PUT", path }, 204)).resume();
  }

  upgrade(node: Node, path: string, headers: Record<string, string>): Promise<Upgraded> {
    return this.call(node, { path, headers }, 101);
  }

  /** Any other answer than the expected is thrown, as a StatusError with the agent's words. */
  private async call(node: Node, options: https.RequestOptions, expected: number): Promise<IncomingMessage> {
    let answer, complaint;
    try {
      answer = await send({ ...this.optionsFor(node), ...options });
      if (answer.statusCode === expected) return answer;
      complaint =
        answer.statusCode === 101 ? "it switched protocols" : await textOf(answer, COMPLAINT_BYTES_MAX);
    } catch (error) {
      const cause = options.signal?.aborted ? "no answer" : (error as Error).message;
      const message = `cannot reach the agent of node "${node.metadata.name}": ${cause}`;
      throw new StatusError(503, "ServiceUnavailable", message);
    }
    answer.socket.destroy();
    const code = answer.statusCode ?? 500;
    throw new StatusError(REASONS[code] ? code : 500, REASONS[code] ?? "InternalError", complaint.trim());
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

function send(options: https.RequestOptions): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = https.get({ ...options, timeout: ANSWER_MS_MAX });
    request.on("timeout", () => request.destroy(new Error("no answer"))).on("error", reject);
    request.on("response", (answer) => {
      if (answer.statusCode === 200) request.setTimeout(0);
      resolve(answer);
    });
    request.on("upgrade", (answer, socket, head) => {
      socket.setTimeout(0).setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS).unshift(head);
      socket.on("error", () => socket.destroy());
      resolve(answer);
    });
  });
}

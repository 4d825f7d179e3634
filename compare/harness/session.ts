import type { ClientConfig } from "@reddwarf/client";
import { type Answer, rawRequest } from "@reddwarf/testing";
import { essenceOf } from "./essence";

export const MERGE_PATCH = { "content-type": "application/merge-patch+json" };

/**
 * One case on one server. In paths, headers and bodies it fills in `$ns`, the namespace; `$name`, which is the case's
 * own; and the `$uid`, `$version` and `$continue` of the last answer that had one.
 */
export class Session {
  /** What is compared. */
  readonly notes: object[] = [];
  /** The answer to the last request. */
  last?: Answer;
  headers: Record<string, string> = { "user-agent": "compare" };
  private readonly variables: Record<string, string>;
  private readonly created: string[] = [];

  constructor(
    readonly server: ClientConfig,
    ns: string,
    name: string,
  ) {
    this.variables = { ns, name };
  }

  fill(text: string): string {
    return text.replace(/\$(ns|name|uid|version|continue)\b/g, (whole, key) => this.variables[key] ?? whole);
  }

  /** Sends a request without noting its answer. */
  async send(method: string, path: string, body?: unknown, headers: object = {}): Promise<Answer> {
    const isRaw = body === undefined || Buffer.isBuffer(body);
    const url = this.fill(path);
    const answer = await rawRequest(this.server, method, url, {
      body: isRaw ? body : this.fill(typeof body === "string" ? body : JSON.stringify(body)),
      headers: JSON.parse(this.fill(JSON.stringify({ ...this.headers, ...headers }))),
    });
    const { uid, name, resourceVersion, continue: next } = answer.body.metadata ?? {};
    if (uid) this.variables.uid = uid;
    if (resourceVersion) this.variables.version = resourceVersion;
    if (next) this.variables.continue = encodeURIComponent(next);
    const [route] = url.split("?");
    if (answer.code === 201 && uid && resourceVersion)
      this.created.push(method === "POST" ? `${route}/${encodeURIComponent(name)}` : route);
    return (this.last = answer);
  }

  note(answer: Answer): void {
    this.notes.push(essenceOf(answer));
  }

  /** Removes what it created, whatever holds it. */
  async cleanUp(): Promise<void> {
    for (const path of this.created.toReversed()) {
      const options = "?gracePeriodSeconds=0&propagationPolicy=Background";
      const { body } = await rawRequest(this.server, "DELETE", path + options);
      if (body.metadata?.finalizers) {
        const release = { body: { metadata: { finalizers: null } }, headers: MERGE_PATCH };
        await rawRequest(this.server, "PATCH", path, release);
      }
      if (body.kind === "Namespace" && body.spec.finalizers?.length > 1) {
        const release = { metadata: { name: body.metadata.name }, spec: { finalizers: ["kubernetes"] } };
        await rawRequest(this.server, "PUT", `${path}/finalize`, { body: release });
      }
    }
  }
}

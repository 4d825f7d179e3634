import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Client } from "@reddwarf/client";
import { SubjectAccessReviews, TokenReviews, type UserInfo } from "@reddwarf/core";
import { certifiedPeer } from "@reddwarf/daemon";
import { HttpError } from "./route";

const ANSWER_LIFETIME_MS = 10_000;
const ANSWERS_MAX = 1024;

/** A verb on a subresource of this node. */
export interface NodeRight {
  readonly verb: "get" | "create";
  readonly subresource: "proxy" | "stats" | "metrics";
}

/** Asks the API server who a caller is and what it may do, as the kubelet's webhook mode does. */
export class Doorkeeper {
  private readonly logins = new RecentAnswers<UserInfo | undefined>();
  private readonly verdicts = new RecentAnswers<boolean>();

  constructor(
    private readonly client: Client,
    private readonly nodeName: string,
  ) {}

  /** Throws 401 or 403, or 503 if the API server can't be asked. */
  async admit(request: IncomingMessage, right: NodeRight): Promise<void> {
    const user = certifiedUser(request) ?? (await this.tokenUser(request));
    if (!user)
      throw new HttpError(401, "a client certificate from the cluster's CA or a valid token is needed");
    if (await this.allows(user, right)) return;
    throw new HttpError(403, `user "${user.username ?? ""}" cannot ${right.verb} nodes/${right.subresource}`);
  }

  private async tokenUser({ headers }: IncomingMessage): Promise<UserInfo | undefined> {
    const token = /^bearer +(\S+)/i.exec(headers.authorization ?? "")?.[1];
    if (!token) return undefined;
    return this.logins.get(token, async () => {
      const { status } = await this.client.create(TokenReviews, { metadata: { name: "" }, spec: { token } });
      return status.authenticated ? status.user : undefined;
    });
  }

  private allows({ username, groups, uid, extra }: UserInfo, right: NodeRight): Promise<boolean> {
    const resourceAttributes = { ...right, version: "v1", resource: "nodes", name: this.nodeName };
    const spec = { user: username, groups, uid, extra, resourceAttributes };
    return this.verdicts.get(JSON.stringify(spec), async () => {
      const { status } = await this.client.create(SubjectAccessReviews, { metadata: { name: "" }, spec });
      return status.allowed;
    });
  }
}

/** No signing request is ever granted this group. */
export function isApiServer(request: IncomingMessage): boolean {
  return certifiedUser(request)?.groups?.includes("system:masters") ?? false;
}

function certifiedUser({ socket }: IncomingMessage): UserInfo | undefined {
  const peer = certifiedPeer(socket);
  const isValid = typeof peer === "object" && Date.now() < peer.expiresAtMs;
  return isValid ? { username: peer.username, groups: [...peer.groups, "system:authenticated"] } : undefined;
}

/** Those who ask the same at the same time share one answer. A failure to answer is not kept. */
class RecentAnswers<T> {
  private readonly answers = new Map<string, { answer: Promise<T>; expiresAtMs: number }>();

  get(question: string, ask: () => Promise<T>): Promise<T> {
    const now = performance.now();
    // The oldest come first.
    for (const [key, { expiresAtMs }] of this.answers) {
      if (expiresAtMs > now && this.answers.size < ANSWERS_MAX) break;
      this.answers.delete(key);
    }
    const key = createHash("sha256").update(question).digest("base64");
    const known = this.answers.get(key);
    if (known) return known.answer;
    const answer = ask().catch((error: unknown) => {
      this.answers.delete(key);
      throw new HttpError(503, `could not ask the API server about the caller: ${(error as Error).message}`);
    });
    this.answers.set(key, { answer, expiresAtMs: now + ANSWER_LIFETIME_MS });
    return answer;
  }
}

import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { isJsonObject, type Json, type StatusError } from "@reddwarf/core";
import { redact, safeText } from "@reddwarf/daemon";
import type { Access } from "../auth/access";
import type { User } from "../auth/user";
import type { Reply } from "../rest/request";
import { isConfidential, showReply, type Shown, showValue, TOO_LARGE } from "./bodies";
import { type Policy, type Rule, ruleFor, type Stage } from "./policy";

const TEXT_LENGTH_MAX = 4096;
/** Redacted before the last cut, which could leave a secret without the shape that gives it away. */
const shortened = (text: string) => redact(text.slice(0, 2 * TEXT_LENGTH_MAX)).slice(0, TEXT_LENGTH_MAX);
/** Kubernetes' clients read these with six decimals. */
const microTime = () => new Date().toISOString().replace("Z", "000Z");

/** One request, as the audit log learns of it step by step. */
export class AuditRecord {
  readonly id: string;
  /** What admission has to say. */
  readonly annotations = new Map<string, string>();
  private readonly receivedAt = microTime();
  /** Taken now, since a socket that has closed no longer knows its peer. */
  private readonly sourceIPs: string[];
  private access: Access;
  private version: string | undefined;
  private user: User | undefined;
  private impersonated: User | undefined;
  private rule: Rule | undefined;
  private isAdmitted = false;
  private createdName: string | undefined;
  private requestObject: Shown;
  private responseObject: Shown;

  constructor(
    private readonly policy: Policy,
    private readonly write: (line: string) => void,
    private readonly request: IncomingMessage,
    private readonly target: string,
  ) {
    const { headers, socket, method = "" } = request;
    const given = String(headers["audit-id"] ?? "");
    this.id = /^[\w.:-]{1,64}$/.test(given) ? given : randomUUID();
    const claimed = String(headers["x-forwarded-for"] ?? "").split(/ *, */, 8);
    this.sourceIPs = [...claimed, socket.remoteAddress?.replace(/^::ffff:/, "") ?? ""].filter(isIP);
    this.access = { verb: method.toLowerCase(), path: target.replace(/\?.*/s, "") };
  }

  asks(access: Access, version: string | undefined): void {
    [this.access, this.version] = [access, version];
  }

  identified(user: User, impersonated: User | undefined): void {
    [this.user, this.impersonated] = [user, impersonated];
    this.rule = ruleFor(this.policy, user, this.access);
    this.log("RequestReceived");
  }

  admitted(): void {
    this.isAdmitted = true;
  }

  received(body: Json): void {
    const name = isJsonObject(body) && isJsonObject(body.metadata) && body.metadata.name;
    if (typeof name === "string") this.createdName = shortened(name);
    if (this.showsBodies("Request", "RequestResponse"))
      this.requestObject = showValue(body, this.rule?.omitManagedFields);
  }

  replied(reply: Reply): void {
    if (reply.type === "object") this.createdName = reply.object.key.split("/").at(-1);
    if (this.showsBodies("RequestResponse"))
      this.responseObject = showReply(reply, this.rule?.omitManagedFields);
  }

  /** For an answer that goes on: a watch, a log, a session. */
  started(code: number): void {
    this.log("ResponseStarted", { metadata: {}, code });
  }

  completed(code: number, error?: StatusError): void {
    if (!this.user) this.rule = ruleFor(this.policy, undefined, this.access);
    const isRefused = code === 401 || code === 403;
    if (isRefused && this.rule?.level === "None") this.rule = this.policy.refusals;
    const mayQuoteSecret = this.isAdmitted && isConfidential(this.access);
    const message = error && !mayQuoteSecret ? shortened(error.message) : undefined;
    if (this.user && (this.isAdmitted || code === 403))
      this.annotations.set("authorization.k8s.io/decision", this.isAdmitted ? "allow" : "forbid");
    this.log("ResponseComplete", {
      metadata: {},
      status: error && "Failure",
      message,
      reason: error?.reason,
      code,
    });
  }

  private showsBodies(...levels: Rule["level"][]): boolean {
    return levels.includes(this.rule?.level ?? "None") && !isConfidential(this.access);
  }

  private log(stage: Stage, responseStatus?: object): void {
    const { rule, access, request } = this;
    if (!rule || rule.level === "None" || rule.omitStages?.includes(stage)) return;
    const bodies = [this.requestObject, this.responseObject];
    if (bodies.includes(TOO_LARGE)) this.annotations.set("audit.k8s.io/truncated", "true");
    const [requestObject, responseObject] = bodies.map((body) => (body === TOO_LARGE ? undefined : body));
    const annotations = [...this.annotations].map(([key, value]) => [key, redact(value)] as const);
    const event = {
      kind: "Event",
      apiVersion: "audit.k8s.io/v1",
      level: isConfidential(access) ? "Metadata" : rule.level,
      auditID: this.id,
      stage,
      requestURI: shortened(this.target),
      verb: access.verb,
      user: this.user ?? {},
      impersonatedUser: this.impersonated,
      sourceIPs: this.sourceIPs,
      userAgent: request.headers["user-agent"] && shortened(request.headers["user-agent"]),
      objectRef: this.objectRef(),
      responseStatus,
      requestObject,
      responseObject,
      requestReceivedTimestamp: this.receivedAt,
      stageTimestamp: microTime(),
      annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
    };
    this.write(safeText(JSON.stringify(event)));
  }

  private objectRef(): object | undefined {
    if ("path" in this.access) return undefined;
    const { resource, namespace, name = this.createdName, group, subresource } = this.access;
    return { resource, namespace, name, apiGroup: group || undefined, apiVersion: this.version, subresource };
  }
}

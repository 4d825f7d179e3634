import type { IncomingMessage, RequestListener } from "node:http";
import type { Writable } from "node:stream";
import {
  type ChangeList,
  CHANGES_PATH,
  SESSION_PATH,
  SHARED_SOCKET_PATH,
  StatusError,
  TICKET_PATH,
} from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import type { Aggregator } from "../aggregation/aggregator";
import type { Remote } from "../aggregation/remote";
import type { AuditLog } from "../audit/audit-log";
import type { Access } from "../auth/access";
import type { Gate, Pass } from "../auth/gate";
import type { User } from "../auth/user";
import { JOIN_PATH } from "../join/protocol";
import { badRequest, methodNotAllowed } from "../rest/errors";
import type { Body, Verb } from "../rest/request";
import { opensSession } from "../rest/subresources/sessions";
import { chooseForm } from "./accept";
import type { Allowances } from "./allowances";
import { apiRequest, type Asked } from "./api-request";
import { batchAnswer, isBatch, readBatch } from "./batch";
import type { Connections } from "./connections";
import { type Exchange, splitTarget } from "./exchange";
import { presenterFor } from "./presenter";
import { RequestMeter } from "./request-meter";
import { accessOf, parseResourceUrl, type ResourceUrl, verbOf } from "./resource-url";
import type { Router } from "./router";
import { sendReply } from "./send-reply";
import { Visit } from "./visit";
import { serveWatch, type Tenure } from "./watch/serve-watch";
import { serveSharedSocket } from "./watch/shared-socket";

export interface FrontDoorOptions {
  readonly gate: Gate;
  readonly router: Router;
  readonly aggregator: Aggregator;
  readonly allowances: Allowances;
  readonly connections: Connections;
  readonly auditLog: AuditLog | undefined;
  /** Serves a host that joins, which has no credentials that the gate knows. */
  readonly receiveHost: (exchange: Exchange) => Promise<void>;
  readonly listChanges: (user: User, query: URLSearchParams, signal: AbortSignal) => Promise<ChangeList>;
  readonly signIn: (exchange: Exchange, pass: Pass) => Promise<void>;
  /** Serves every path that names no resource. */
  readonly otherPaths: () => Promise<RequestListener>;
  /** For how long a client may read nothing of an answer that is no stream. */
  readonly stallMsMax: number;
}

/**
 * Every request passes here: it is authenticated, authorized and handed on, and any failure becomes a Status.
 * Resource routes, which are nearly all of the traffic, go straight to their handlers. The rest go to express.
 */
export class FrontDoor {
  private readonly meter: RequestMeter;

  constructor(
    private readonly options: FrontDoorOptions,
    private readonly context: DaemonContext,
  ) {
    this.meter = new RequestMeter(context.metrics);
  }

  readonly handle = async (exchange: Exchange): Promise<void> => {
    const { request, response, path } = exchange;
    const visit = this.begin(request, request.url ?? "/");
    if (visit.audit) response.setHeader("audit-id", visit.audit.id);
    try {
      const url = parseResourceUrl(path);
      const remote = this.options.aggregator.remoteFor(path);
      if (path === SHARED_SOCKET_PATH) {
        await this.serveSharedSocket(exchange, visit);
      } else if (path === JOIN_PATH) {
        await this.options.receiveHost(exchange);
        visit.end(response.statusCode);
      } else if (path === CHANGES_PATH) {
        await this.serveChanges(exchange, visit);
      } else if (path === TICKET_PATH || path === SESSION_PATH) {
        await this.serveSignIn(exchange, visit);
      } else if (remote) {
        await this.passOn(exchange, visit, url, remote);
      } else if (url && !url.name && request.method === "POST" && isBatch(request)) {
        await this.serveBatch(exchange, visit, url);
      } else if (url) {
        await this.serveResource(exchange, visit, url);
      } else {
        await this.admit(request, visit, { verb: request.method?.toLowerCase() ?? "", path });
        // Only from when the answer is ready: the time until then is not the client's.
        response.once("prefinish", () => response.setTimeout(this.options.stallMsMax));
        (await this.options.otherPaths())(request, response);
        whenClosed(response, () => visit.end(response.statusCode));
      }
    } catch (error) {
      exchange.fail(this.failed(visit, error, { method: request.method, path }));
    }
  };

  private begin(request: IncomingMessage, target: string): Visit {
    this.meter.countRequest();
    return new Visit(this.meter, this.options.auditLog?.begin(request, target));
  }

  private failed(visit: Visit, error: unknown, where: object): StatusError {
    const isKnown = error instanceof StatusError;
    if (!isKnown) this.context.logger.error({ err: error, ...where }, "a request failed");
    const status = isKnown
      ? error
      : new StatusError(500, "InternalError", `Internal error occurred: ${String(error)}`);
    visit.end(status.code, status);
    return status;
  }

  private async admit(
    request: IncomingMessage,
    visit: Visit,
    access: Access,
    version?: string,
  ): Promise<Pass> {
    visit.asks(access, version);
    const pass = await this.options.gate.admit(request, access, (user, impersonated) => {
      this.options.connections.usedBy(request.socket, user.username);
      visit.audit?.identified(user, impersonated);
    });
    visit.audit?.admitted();
    return pass;
  }

  private async serveResource(exchange: Exchange, visit: Visit, url: ResourceUrl): Promise<void> {
    const { request, response, query } = exchange;
    const verb = verbOf(request, url, query);
    const lastEventId = verb === "watch" && request.headers["last-event-id"];
    if (lastEventId) resumeFrom(query, String(lastEventId));
    const { reply, form, holds } = await this.call(exchange, visit, url, verb, request.headers.accept);
    if (reply.type === "watch") {
      serveWatch(exchange, reply, presenterFor(reply.kind, form), this.tenure(visit, holds));
      return;
    }
    if (reply.type === "text") visit.streams(200);
    else if (reply.type !== "upgrade") response.setTimeout(this.options.stallMsMax);
    await sendReply(exchange, reply, form);
    if (reply.type === "upgrade") lastsWithSocket(request, visit);
    else visit.end(response.statusCode);
  }

  /** Each item is a create of its own to admission, the metrics and the audit log. */
  private async serveBatch(exchange: Exchange, visit: Visit, url: ResourceUrl): Promise<void> {
    const { request, response, path, query, warnings } = exchange;
    const { pass, handler, form } = await this.prepare(
      exchange,
      visit,
      url,
      "create",
      request.headers.accept,
    );
    const create = async (item: Body, index: number) => {
      const ofItem = index === 0 ? visit : this.begin(request, request.url ?? "/");
      try {
        if (index > 0) await this.prepare(exchange, ofItem, url, "create");
        const reply = await handler(apiRequest({ request, query, warnings, item }, pass, url, ofItem.audit));
        ofItem.audit?.replied(reply);
        ofItem.end(201);
        return reply;
      } catch (error) {
        return this.failed(ofItem, error, { method: request.method, path });
      }
    };
    const endRequest = this.options.allowances.beginRequest(pass.caller);
    const outcomes = await readBatch(request)
      .then((items) => Promise.all(items.map(create)))
      .finally(endRequest);
    response.setTimeout(this.options.stallMsMax);
    exchange.send(200, batchAnswer(outcomes, form));
    visit.end(200);
  }

  /** Anyone who may use discovery may ask, and gets the changes to what they may read. */
  private async serveChanges(exchange: Exchange, visit: Visit): Promise<void> {
    const { request, response, path, query } = exchange;
    const { user, caller } = await this.admit(request, visit, {
      verb: request.method?.toLowerCase() ?? "",
      path,
    });
    if (request.method !== "GET") throw methodNotAllowed();
    visit.onEnd(this.options.allowances.beginStream(caller));
    const gone = new AbortController();
    const leave = () => gone.abort();
    response.once("close", leave);
    this.context.signal.addEventListener("abort", leave);
    const changes = await this.options
      .listChanges(user, query, gone.signal)
      .finally(() => this.context.signal.removeEventListener("abort", leave));
    response.setTimeout(this.options.stallMsMax);
    exchange.send(200, Buffer.from(JSON.stringify(changes)));
    visit.end(200);
  }

  private async serveSignIn(exchange: Exchange, visit: Visit): Promise<void> {
    const { request, path } = exchange;
    const pass = await this.admit(request, visit, { verb: request.method?.toLowerCase() ?? "", path });
    visit.onEnd(this.options.allowances.beginRequest(pass.caller));
    await this.options.signIn(exchange, pass);
    visit.end(200);
  }

  private async passOn(exchange: Exchange, visit: Visit, url: ResourceUrl | undefined, remote: Remote) {
    const { request, response, path, query, upgradeHead } = exchange;
    const method = request.method?.toLowerCase() ?? "";
    const access = url ? accessOf(url, verbOf(request, url, query) ?? method, query) : { verb: method, path };
    const pass = await this.admit(request, visit, access, url?.version);
    // As a stream, so that a server which hangs takes no places from other requests.
    visit.onEnd(this.options.allowances.beginStream(pass.caller));
    const { forward } = await import("../aggregation/proxy");
    await forward(exchange, remote, pass, this.context.signal, (code) => {
      if (access.verb === "watch") visit.streams(code);
    });
    if (upgradeHead) lastsWithSocket(request, visit);
    else visit.end(response.statusCode);
  }

  /** Each watch on the socket passes the gate by itself, with the credentials that opened the socket. */
  private async serveSharedSocket(exchange: Exchange, visit: Visit): Promise<void> {
    const { request, path } = exchange;
    await this.admit(request, visit, { verb: "get", path });
    serveSharedSocket(exchange, this.context.signal, (target, accept) => {
      const ofWatch = this.begin(request, target);
      return this.openSharedWatch(exchange, ofWatch, target, accept).catch((error: unknown) => {
        throw this.failed(ofWatch, error, { path: target });
      });
    });
    lastsWithSocket(request, visit);
  }

  private async openSharedWatch(
    { request, warnings }: Exchange,
    visit: Visit,
    target: string,
    accept?: string,
  ) {
    const { path, query } = splitTarget(target);
    const url = parseResourceUrl(path);
    if (!url || url.name) throw badRequest(`${JSON.stringify(path)} is not the path of a list`);
    if (this.options.aggregator.remoteFor(path))
      throw new StatusError(421, "Misdirected", "a watch of an aggregated API needs a connection of its own");
    const { reply, form, holds } = await this.call({ request, query, warnings }, visit, url, "watch", accept);
    if (reply.type !== "watch") throw methodNotAllowed();
    return { reply, presenter: presenterFor(reply.kind, form), tenure: this.tenure(visit, holds) };
  }

  /** Lets a request in, and finds its handler. */
  private async prepare(
    asked: Asked,
    visit: Visit,
    url: ResourceUrl,
    verb: Verb | undefined,
    accept?: string,
  ) {
    const { request, query } = asked;
    const { router } = this.options;
    const access = accessOf(url, verb ?? request.method?.toLowerCase() ?? "", query);
    visit.isServed = () => router.has(url);
    const pass = await this.admit(request, visit, access, url.version);
    return { pass, handler: router.handlerFor(url, verb), form: chooseForm(accept, query) };
  }

  private async call(asked: Asked, visit: Visit, url: ResourceUrl, verb: Verb | undefined, accept?: string) {
    const { allowances } = this.options;
    const { pass, handler, form } = await this.prepare(asked, visit, url, verb, accept);
    const { caller, holds } = pass;
    if (verb === "watch" || url.subresource === "log" || opensSession(url))
      visit.onEnd(allowances.beginStream(caller));
    const endRequest = allowances.beginRequest(caller);
    try {
      const reply = await handler(apiRequest(asked, pass, url, visit.audit));
      visit.audit?.replied(reply);
      return { reply, form, holds };
    } finally {
      endRequest();
    }
  }

  private tenure(visit: Visit, isAllowed: () => boolean): Tenure {
    return {
      signal: this.context.signal,
      isAllowed,
      onStart: () => visit.streams(200),
      onEnd: (hasFallenBehind) => {
        if (hasFallenBehind) this.meter.countCutOff();
        // The code counts only for a watch that never started, since its client left or got the handshake wrong.
        visit.end(400);
      },
    };
  }
}

function lastsWithSocket({ socket }: IncomingMessage, visit: Visit): void {
  visit.streams(101);
  whenClosed(socket, () => visit.end(101));
}

function whenClosed(stream: Writable, listener: () => void): void {
  if (stream.destroyed) listener();
  else stream.once("close", listener);
}

/** An EventSource reconnects to the URL that it began with, and says in a header how far it got. */
function resumeFrom(query: URLSearchParams, revision: string): void {
  query.set("resourceVersion", revision);
  query.delete("sendInitialEvents");
  query.delete("resourceVersionMatch");
}

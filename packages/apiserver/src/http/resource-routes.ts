import { StatusError } from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import type { Aggregator } from "../aggregation/aggregator";
import { badRequest, methodNotAllowed } from "../rest/errors";
import type { Body, Verb } from "../rest/request";
import { opensSession } from "../rest/subresources/sessions";
import { chooseForm } from "./accept";
import type { Allowances } from "./allowances";
import { apiRequest, type Asked } from "./api-request";
import { batchAnswer, readBatch } from "./batch";
import { type Exchange, splitTarget } from "./exchange";
import { presenterFor } from "./presenter";
import type { Reception } from "./reception";
import { accessOf, parseResourceUrl, type ResourceUrl, verbOf } from "./resource-url";
import type { Router } from "./router";
import { sendReply } from "./send-reply";
import type { Visit } from "./visit";
import { serveWatch, type Tenure } from "./watch/serve-watch";
import { serveSharedSocket } from "./watch/shared-socket";

export interface ResourceRoutesOptions {
  readonly router: Router;
  readonly aggregator: Aggregator;
  readonly allowances: Allowances;
  /** For how long a client may read nothing of an answer that is no stream. */
  readonly stallMsMax: number;
}

/** Takes requests to the handlers of resources: one at a time, creates in a batch, or watches on a shared socket. */
export class ResourceRoutes {
  constructor(
    private readonly reception: Reception,
    private readonly options: ResourceRoutesOptions,
    private readonly context: DaemonContext,
  ) {}

  async serveResource(exchange: Exchange, visit: Visit, url: ResourceUrl): Promise<void> {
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
    if (reply.type === "upgrade") visit.lastsWith(request.socket);
    else visit.end(response.statusCode);
  }

  /** Each item is a create of its own to admission, the metrics and the audit log. */
  async serveBatch(exchange: Exchange, visit: Visit, url: ResourceUrl): Promise<void> {
    const { request, response, path, query, warnings } = exchange;
    const { pass, handler, form } = await this.prepare(
      exchange,
      visit,
      url,
      "create",
      request.headers.accept,
    );
    const create = async (item: Body, index: number) => {
      const ofItem = index === 0 ? visit : this.reception.begin(request, request.url ?? "/");
      try {
        if (index > 0) await this.prepare(exchange, ofItem, url, "create");
        const reply = await handler(apiRequest({ request, query, warnings, item }, pass, url, ofItem.audit));
        ofItem.audit?.replied(reply);
        ofItem.end(201);
        return reply;
      } catch (error) {
        return this.reception.failed(ofItem, error, { method: request.method, path });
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

  /** Each watch on the socket passes the gate by itself, with the credentials that opened the socket. */
  async serveSharedSocket(exchange: Exchange, visit: Visit): Promise<void> {
    const { request, path } = exchange;
    await this.reception.admit(request, visit, { verb: "get", path });
    serveSharedSocket(exchange, this.context.signal, (target, accept) => {
      const ofWatch = this.reception.begin(request, target);
      return this.openSharedWatch(exchange, ofWatch, target, accept).catch((error: unknown) => {
        throw this.reception.failed(ofWatch, error, { path: target });
      });
    });
    visit.lastsWith(request.socket);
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
    const pass = await this.reception.admit(request, visit, access, url.version);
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
        if (hasFallenBehind) this.reception.meter.countCutOff();
        // The code counts only for a watch that never started, since its client left or got the handshake wrong.
        visit.end(400);
      },
    };
  }
}

/** An EventSource reconnects to the URL that it began with, and says in a header how far it got. */
function resumeFrom(query: URLSearchParams, revision: string): void {
  query.set("resourceVersion", revision);
  query.delete("sendInitialEvents");
  query.delete("resourceVersionMatch");
}

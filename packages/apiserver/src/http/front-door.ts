import type { RequestListener } from "node:http";
import { type ChangeList, CHANGES_PATH, SHARED_SOCKET_PATH, StatusError } from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import type { Aggregator } from "../aggregation/aggregator";
import type { Remote } from "../aggregation/remote";
import type { Gate } from "../auth/gate";
import type { User } from "../auth/user";
import { decodeBody } from "../codec/decode";
import { JOIN_PATH } from "../join/protocol";
import { badRequest, methodNotAllowed } from "../rest/errors";
import type { ApiRequest, Verb } from "../rest/request";
import { chooseForm } from "./accept";
import { mediaTypeOf, readBody } from "./body";
import { type Exchange, splitTarget } from "./exchange";
import { presenterFor } from "./presenter";
import { accessOf, parseResourceUrl, type ResourceUrl, verbOf } from "./resource-url";
import type { Router } from "./router";
import { sendReply } from "./send-reply";
import { serveWatch } from "./watch/serve-watch";
import { serveSharedSocket } from "./watch/shared-socket";

export interface FrontDoorOptions {
  readonly gate: Gate;
  readonly router: Router;
  readonly aggregator: Aggregator;
  /** Serves a host that joins, which has no credentials that the gate knows. */
  readonly receiveHost: (exchange: Exchange) => Promise<void>;
  readonly listChanges: (user: User, query: URLSearchParams, signal: AbortSignal) => Promise<ChangeList>;
  /** Serves every path that names no resource. */
  readonly otherPaths: () => Promise<RequestListener>;
  /** Watches, logs and sessions in pods don't count once they stream. */
  readonly requestsInFlightMax: number;
}

type Asked = Pick<Exchange, "request" | "query" | "warnings">;

const USER_AGENT_LENGTH_MAX = 256;

/**
 * Every request passes here: it is authenticated, authorized and handed on, and any failure becomes a Status.
 * Resource routes, which are nearly all of the traffic, go straight to their handlers. The rest go to express.
 */
export class FrontDoor {
  private requestsInFlight = 0;
  private readonly countRequest: () => void;

  constructor(
    private readonly options: FrontDoorOptions,
    private readonly context: DaemonContext,
  ) {
    this.countRequest = context.metrics.counter("reddwarf_apiserver_requests_total", "Requests received.");
    context.metrics.gauge(
      "reddwarf_apiserver_requests_in_flight",
      "Requests being worked on.",
      () => this.requestsInFlight,
    );
  }

  readonly handle = async (exchange: Exchange): Promise<void> => {
    const { request, response, path } = exchange;
    this.countRequest();
    try {
      const url = parseResourceUrl(path);
      const remote = this.options.aggregator.remoteFor(path);
      if (path === SHARED_SOCKET_PATH) {
        await this.serveSharedSocket(exchange);
      } else if (path === JOIN_PATH) {
        await this.options.receiveHost(exchange);
      } else if (path === CHANGES_PATH) {
        await this.serveChanges(exchange);
      } else if (remote) {
        await this.passOn(exchange, url, remote);
      } else if (url) {
        await this.serveResource(exchange, url);
      } else {
        await this.options.gate.admit(request, { verb: request.method?.toLowerCase() ?? "", path });
        (await this.options.otherPaths())(request, response);
      }
    } catch (error) {
      if (!(error instanceof StatusError))
        this.context.logger.error({ err: error, method: request.method, path }, "a request failed");
      exchange.fail(
        error instanceof StatusError
          ? error
          : new StatusError(500, "InternalError", `Internal error occurred: ${String(error)}`),
      );
    }
  };

  private async serveResource(exchange: Exchange, url: ResourceUrl): Promise<void> {
    const { request, query } = exchange;
    const verb = verbOf(request, url, query);
    const lastEventId = verb === "watch" && request.headers["last-event-id"];
    if (lastEventId) resumeFrom(query, String(lastEventId));
    const { reply, form, tenure } = await this.call(exchange, url, verb, request.headers.accept);
    if (reply.type === "watch") serveWatch(exchange, reply, presenterFor(reply.kind, form), tenure);
    else await sendReply(exchange, reply, form);
  }

  /** Anyone who may use discovery may ask, and gets the changes to what they may read. */
  private async serveChanges(exchange: Exchange): Promise<void> {
    const { request, response, path, query } = exchange;
    const { user } = await this.options.gate.admit(request, {
      verb: request.method?.toLowerCase() ?? "",
      path,
    });
    if (request.method !== "GET") throw methodNotAllowed();
    const gone = new AbortController();
    const leave = () => gone.abort();
    response.once("close", leave);
    this.context.signal.addEventListener("abort", leave, { signal: gone.signal });
    exchange.send(200, Buffer.from(JSON.stringify(await this.options.listChanges(user, query, gone.signal))));
  }

  private async passOn(exchange: Exchange, url: ResourceUrl | undefined, remote: Remote): Promise<void> {
    const { request, path, query } = exchange;
    const method = request.method?.toLowerCase() ?? "";
    const access = url ? accessOf(url, verbOf(request, url, query) ?? method, query) : { verb: method, path };
    const pass = await this.options.gate.admit(request, access);
    const { forward } = await import("../aggregation/proxy");
    await forward(exchange, remote, pass, this.context.signal);
  }

  /** Each watch on the socket passes the gate by itself, with the credentials that opened the socket. */
  private async serveSharedSocket(exchange: Exchange): Promise<void> {
    const { request, path, warnings } = exchange;
    await this.options.gate.admit(request, { verb: "get", path });
    serveSharedSocket(exchange, this.context.signal, async (target, accept) => {
      this.countRequest();
      const { path, query } = splitTarget(target);
      const url = parseResourceUrl(path);
      if (!url || url.name) throw badRequest(`${JSON.stringify(path)} is not the path of a list`);
      if (this.options.aggregator.remoteFor(path))
        throw new StatusError(
          421,
          "Misdirected",
          "a watch of an aggregated API needs a connection of its own",
        );
      const { reply, form, tenure } = await this.call({ request, query, warnings }, url, "watch", accept);
      if (reply.type !== "watch") throw methodNotAllowed();
      return { reply, presenter: presenterFor(reply.kind, form), tenure };
    });
  }

  private async call(asked: Asked, url: ResourceUrl, verb: Verb | undefined, accept: string | undefined) {
    const { request, query } = asked;
    const access = accessOf(url, verb ?? request.method?.toLowerCase() ?? "", query);
    const { user, holds } = await this.options.gate.admit(request, access);
    const handler = this.options.router.handlerFor(url, verb);
    const form = chooseForm(accept, query);
    if (this.requestsInFlight >= this.options.requestsInFlightMax) {
      throw new StatusError(429, "TooManyRequests", "too many requests are in flight; try again", {
        retryAfterSeconds: 1,
      });
    }
    this.requestsInFlight++;
    try {
      const reply = await handler(apiRequest(asked, user, url));
      return { reply, form, tenure: { signal: this.context.signal, isAllowed: holds } };
    } finally {
      this.requestsInFlight--;
    }
  }
}

/** An EventSource reconnects to the URL that it began with, and says in a header how far it got. */
function resumeFrom(query: URLSearchParams, revision: string): void {
  query.set("resourceVersion", revision);
  query.delete("sendInitialEvents");
  query.delete("resourceVersionMatch");
}

function apiRequest(
  { request, query, warnings }: Asked,
  user: User,
  { namespace, name }: ResourceUrl,
): ApiRequest {
  const contentType = mediaTypeOf(request);
  let received: Promise<Buffer> | undefined;
  return {
    user,
    userAgent: request.headers["user-agent"]?.slice(0, USER_AGENT_LENGTH_MAX) ?? "",
    warnings,
    namespace,
    name,
    query,
    contentType,
    async body(struct) {
      const bytes = await (received ??= readBody(request));
      return bytes.length > 0
        ? decodeBody(bytes, contentType, struct, query.get("fieldValidation") !== "Ignore")
        : undefined;
    },
  };
}

import type { RequestListener } from "node:http";
import { type ChangeList, CHANGES_PATH, SESSION_PATH, SHARED_SOCKET_PATH, TICKET_PATH } from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import type { Remote } from "../aggregation/remote";
import type { Pass } from "../auth/gate";
import type { User } from "../auth/user";
import { JOIN_PATH } from "../join/protocol";
import { methodNotAllowed } from "../rest/errors";
import { isBatch } from "./batch";
import type { Exchange } from "./exchange";
import { Reception, type ReceptionOptions } from "./reception";
import { ResourceRoutes, type ResourceRoutesOptions } from "./resource-routes";
import { accessOf, parseResourceUrl, type ResourceUrl, verbOf } from "./resource-url";
import type { Visit } from "./visit";

export interface FrontDoorOptions extends ReceptionOptions, ResourceRoutesOptions {
  /** Serves a host that joins, which has no credentials that the gate knows. */
  readonly receiveHost: (exchange: Exchange) => Promise<void>;
  readonly listChanges: (user: User, query: URLSearchParams, signal: AbortSignal) => Promise<ChangeList>;
  readonly signIn: (exchange: Exchange, pass: Pass) => Promise<void>;
  /** Serves every path that names no resource. */
  readonly otherPaths: () => Promise<RequestListener>;
}

/**
 * Every request passes here: it is authenticated, authorized and handed on, and any failure becomes a Status.
 * Resource routes, which are nearly all of the traffic, go straight to their handlers. The rest go to express.
 */
export class FrontDoor {
  private readonly reception: Reception;
  private readonly resources: ResourceRoutes;

  constructor(
    private readonly options: FrontDoorOptions,
    private readonly context: DaemonContext,
  ) {
    this.reception = new Reception(options, context);
    this.resources = new ResourceRoutes(this.reception, options, context);
  }

  readonly handle = async (exchange: Exchange): Promise<void> => {
    const { request, response, path } = exchange;
    const visit = this.reception.begin(request, request.url ?? "/");
    if (visit.audit) response.setHeader("audit-id", visit.audit.id);
    try {
      const url = parseResourceUrl(path);
      const remote = this.options.aggregator.remoteFor(path);
      if (path === SHARED_SOCKET_PATH) {
        await this.resources.serveSharedSocket(exchange, visit);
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
        await this.resources.serveBatch(exchange, visit, url);
      } else if (url) {
        await this.resources.serveResource(exchange, visit, url);
      } else {
        await this.reception.admit(request, visit, { verb: request.method?.toLowerCase() ?? "", path });
        // Only from when the answer is ready: the time until then is not the client's.
        response.once("prefinish", () => response.setTimeout(this.options.stallMsMax));
        (await this.options.otherPaths())(request, response);
        visit.endsWith(response);
      }
    } catch (error) {
      exchange.fail(this.reception.failed(visit, error, { method: request.method, path }));
    }
  };

  /** Anyone who may use discovery may ask, and gets the changes to what they may read. */
  private async serveChanges(exchange: Exchange, visit: Visit): Promise<void> {
    const { request, response, path, query } = exchange;
    const { user, caller } = await this.reception.admit(request, visit, {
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
    const pass = await this.reception.admit(request, visit, {
      verb: request.method?.toLowerCase() ?? "",
      path,
    });
    visit.onEnd(this.options.allowances.beginRequest(pass.caller));
    await this.options.signIn(exchange, pass);
    visit.end(200);
  }

  private async passOn(exchange: Exchange, visit: Visit, url: ResourceUrl | undefined, remote: Remote) {
    const { request, response, path, query, upgradeHead } = exchange;
    const method = request.method?.toLowerCase() ?? "";
    const access = url ? accessOf(url, verbOf(request, url, query) ?? method, query) : { verb: method, path };
    const pass = await this.reception.admit(request, visit, access, url?.version);
    // As a stream, so that a server which hangs takes no places from other requests.
    visit.onEnd(this.options.allowances.beginStream(pass.caller));
    const { forward } = await import("../aggregation/proxy");
    await forward(exchange, remote, pass, this.context.signal, (code) => {
      if (access.verb === "watch") visit.streams(code);
    });
    if (upgradeHead) visit.lastsWith(request.socket);
    else visit.end(response.statusCode);
  }
}

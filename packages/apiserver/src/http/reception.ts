import type { IncomingMessage } from "node:http";
import { StatusError } from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import type { AuditLog } from "../audit/audit-log";
import type { Access } from "../auth/access";
import type { Gate, Pass } from "../auth/gate";
import type { Connections } from "./connections";
import { RequestMeter } from "./request-meter";
import { Visit } from "./visit";

export interface ReceptionOptions {
  readonly gate: Gate;
  readonly connections: Connections;
  readonly auditLog: AuditLog | undefined;
}

/** What every visit has in common: its beginning, its way through the gate, and its failure. */
export class Reception {
  readonly meter: RequestMeter;

  constructor(
    private readonly options: ReceptionOptions,
    private readonly context: DaemonContext,
  ) {
    this.meter = new RequestMeter(context.metrics);
  }

  begin(request: IncomingMessage, target: string): Visit {
    this.meter.countRequest();
    return new Visit(this.meter, this.options.auditLog?.begin(request, target));
  }

  failed(visit: Visit, error: unknown, where: object): StatusError {
    const isKnown = error instanceof StatusError;
    if (!isKnown) this.context.logger.error({ err: error, ...where }, "a request failed");
    const status = isKnown
      ? error
      : new StatusError(500, "InternalError", `Internal error occurred: ${String(error)}`);
    visit.end(status.code, status);
    return status;
  }

  async admit(request: IncomingMessage, visit: Visit, access: Access, version?: string): Promise<Pass> {
    visit.asks(access, version);
    const pass = await this.options.gate.admit(request, access, (user, impersonated) => {
      this.options.connections.usedBy(request.socket, user.username);
      visit.audit?.identified(user, impersonated);
    });
    visit.audit?.admitted();
    return pass;
  }
}

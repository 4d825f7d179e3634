import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import { HttpError } from "./route";

const MASTERS_GROUP = "system:masters";

/** Lets through only callers, such as the API server, whom the cluster's CA has put in system:masters. */
export function authorize(request: IncomingMessage): void {
  const socket = request.socket as TLSSocket;
  if (!socket.authorized) throw new HttpError(401, "a client certificate from the cluster's CA is needed");
  const groups = [socket.getPeerCertificate().subject.O].flat();
  if (!groups.includes(MASTERS_GROUP)) throw new HttpError(403, `only the group ${MASTERS_GROUP} is served`);
}

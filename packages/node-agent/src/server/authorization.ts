import type { IncomingMessage } from "node:http";
import { type PeerCertificate, TLSSocket } from "node:tls";
import { HttpError } from "./route";

const MASTERS_GROUP = "system:masters";

/** Lets through only callers, such as the API server, whom the cluster's CA has put in system:masters. */
export function authorize({ socket }: IncomingMessage): void {
  // Node calls a resumed TLS 1.3 session authorized even if it never had a certificate.
  const { subject }: Partial<PeerCertificate> =
    socket instanceof TLSSocket && socket.authorized ? socket.getPeerCertificate() : {};
  if (!subject) throw new HttpError(401, "a client certificate from the cluster's CA is needed");
  const groups = [subject.O].flat();
  if (!groups.includes(MASTERS_GROUP)) throw new HttpError(403, `only the group ${MASTERS_GROUP} is served`);
}

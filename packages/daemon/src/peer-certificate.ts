import type { Socket } from "node:net";
import { type PeerCertificate, TLSSocket } from "node:tls";

export interface CertifiedPeer {
  readonly username: string;
  readonly groups: readonly string[];
  /** A connection, or a session that is resumed, can outlast the certificate with which it began. */
  readonly expiresAtMs: number;
}

/** Whom a connection's client certificate names. "bad" if no trusted authority signed it, or it names nobody. */
export function certifiedPeer(socket: Socket): CertifiedPeer | "none" | "bad" {
  if (!(socket instanceof TLSSocket)) return "none";
  // `authorized` alone won't do: Node also sets it on a resumed TLS 1.3 session that never had a certificate.
  const {
    raw,
    subject,
    valid_to = "",
  } = (socket.getPeerCertificate() as Partial<PeerCertificate> | null) ?? {};
  if (!raw) return "none";
  const username: unknown = subject?.CN;
  if (!socket.authorized || typeof username !== "string" || username === "") return "bad";
  return { username, groups: [subject?.O ?? []].flat(), expiresAtMs: Date.parse(valid_to) };
}

import { X509Certificate } from "node:crypto";

/** A certificate and its private key, both PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface CertificateRequest {
  readonly usage: "authority" | "server" | "client";
  /** For a client, its user name. */
  readonly commonName: string;
  /** For a client, its groups. */
  readonly organizations?: readonly string[];
  /** For a server, its DNS names and addresses. */
  readonly hosts?: readonly string[];
  readonly lifetimeDays: number;
}

/** Makes a P-256 key and its certificate, signed by `issuer` or else by itself. */
export async function createKeyPair(request: CertificateRequest, issuer?: KeyPair): Promise<KeyPair> {
  // The X.509 library is slow to load, and most starts find their certificates on disk.
  const { issueKeyPair } = await import("./x509");
  return issueKeyPair(request, issuer);
}

export function daysUntilExpiry(cert: string): number {
  return (Date.parse(new X509Certificate(cert).validTo) - Date.now()) / 86_400_000;
}

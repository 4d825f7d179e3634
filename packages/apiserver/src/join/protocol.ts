// What `reddwarf token`, `reddwarf join` and the API server agree on.
import { createHash, X509Certificate } from "node:crypto";

export { isClusterKey } from "../setup/cluster-keys";
export * from "./token";

/** Anyone may GET it. A POST takes a join token, which is good for nothing else. */
export const JOIN_PATH = "/join";

export interface JoinGreeting {
  /** What the cluster's clients must trust. */
  readonly ca: string;
}

export interface JoinRequest {
  /** PKCS #10, for a node's certificate. A host that has its own sends none. */
  readonly request?: string;
  readonly controlPlane?: boolean;
}

export interface JoinAnswer {
  readonly certificate?: string;
  readonly servers: readonly string[];
  readonly controlPlane?: {
    /** By their paths in the data directory. */
    readonly keys: Readonly<Record<string, string>>;
    /** The answering server's, of those on which all should agree. They hold no password. */
    readonly flags: readonly string[];
  };
}

/** For a single certificate, its usual SHA-256 fingerprint. */
export function hashOfCa(ca: string): string {
  const hash = createHash("sha256");
  for (const pem of certificatesIn(ca)) hash.update(new X509Certificate(pem).raw);
  return `sha256:${hash.digest("hex")}`;
}

export function certificatesIn(text: string): string[] {
  return text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}

// A join token is ID.SECRET. The cluster keeps a hash of it, in a Secret that is named for the ID.
import { createHash, randomBytes } from "node:crypto";
import type { Draft, Secret } from "@reddwarf/core";

export const TOKEN_TYPE = "reddwarf.io/join-token";
export const TOKEN_NAMESPACE = "kube-system";
const NAME_PREFIX = "join-token-";

export interface TokenRecord {
  readonly id: string;
  readonly hash: string;
  /** Zero for a record that makes no sense. */
  readonly expiresAtMs: number;
  readonly controlPlane: boolean;
}

export function newToken(ttlMs: number, controlPlane: boolean): { token: string; secret: Draft<Secret> } {
  const id = randomBytes(4).toString("hex");
  const token = `${id}.${randomBytes(16).toString("hex")}`;
  const stringData = {
    hash: hashOfToken(token),
    expires: new Date(Date.now() + ttlMs).toISOString(),
    role: controlPlane ? "control-plane" : "node",
  };
  return { token, secret: { metadata: tokenRef(id), type: TOKEN_TYPE, stringData } };
}

export function idOfToken(token: string): string | undefined {
  return /^([0-9a-f]{8})\.[0-9a-f]{32}$/.exec(token)?.[1];
}

export function hashOfToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

export function tokenRef(id: string): { namespace: string; name: string } {
  return { namespace: TOKEN_NAMESPACE, name: NAME_PREFIX + id };
}

export function readTokenRecord({ metadata, type, data = {} }: Secret): TokenRecord | undefined {
  if (type !== TOKEN_TYPE || !metadata.name.startsWith(NAME_PREFIX)) return undefined;
  const field = (name: string) => Buffer.from(data[name] ?? "", "base64").toString();
  return {
    id: metadata.name.slice(NAME_PREFIX.length),
    hash: field("hash"),
    expiresAtMs: Date.parse(field("expires")) || 0,
    controlPlane: field("role") === "control-plane",
  };
}

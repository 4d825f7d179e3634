import { createHash, type Hash } from "node:crypto";

/** A digest that passes is safe in a path or a URL. */
export function isDigest(value: unknown): value is string {
  return typeof value === "string" && /^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/.test(value);
}

export function hexOf(digest: string): string {
  return digest.slice(digest.indexOf(":") + 1);
}

export function shortDigest(digest: string): string {
  return hexOf(digest).slice(0, 12);
}

/** Computes a digest with the algorithm of the one that it will be compared with. */
export class Digester {
  private readonly algorithm: string;
  private readonly hash: Hash;

  constructor(like = "sha256:") {
    this.algorithm = like.slice(0, like.indexOf(":"));
    this.hash = createHash(this.algorithm);
  }

  update(data: Uint8Array | string): this {
    this.hash.update(data);
    return this;
  }

  finish(): string {
    return `${this.algorithm}:${this.hash.digest("hex")}`;
  }
}

export function digestOf(data: Uint8Array | string, like?: string): string {
  return new Digester(like).update(data).finish();
}

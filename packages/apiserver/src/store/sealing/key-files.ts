import { createPrivateKey, hkdfSync } from "node:crypto";
import { join } from "node:path";
import { readFileIfPresent, readKeyPair, UserError, writeFileAtomically } from "@reddwarf/daemon";
import { KEY_BYTES, SealingKey } from "./sealing-key";

/** The keys for Secrets that a host has. None is ever dropped, so old copies of the data stay readable. */
export class KeyFiles {
  readonly directory: string;

  constructor(dataDir: string) {
    this.directory = join(dataDir, "pki");
  }

  /** It comes from the CA's key, so the servers of a cluster agree on it without a word. */
  async first(): Promise<SealingKey | undefined> {
    const authority = await readKeyPair(join(this.directory, "ca.pem"));
    const secret = authority && createPrivateKey(authority.key).export({ format: "jwk" }).d;
    return secret
      ? new SealingKey(Buffer.from(hkdfSync("sha256", secret, "", "reddwarf secrets", KEY_BYTES)))
      : undefined;
  }

  async find(id: string): Promise<SealingKey | undefined> {
    const first = await this.first();
    if (first?.id === id) return first;
    const text = /^[0-9a-f]+$/.test(id) ? await readFileIfPresent(this.pathOf(id)) : undefined;
    const key = text === undefined ? undefined : new SealingKey(Buffer.from(text, "base64"));
    if (key && key.id !== id) throw new UserError(`${this.pathOf(id)} is damaged: it holds another key`);
    return key;
  }

  async save(key: SealingKey): Promise<void> {
    await writeFileAtomically(this.pathOf(key.id), `${key.bytes.toString("base64")}\n`);
  }

  pathOf(id: string): string {
    return join(this.directory, `secrets-${id}.key`);
  }
}

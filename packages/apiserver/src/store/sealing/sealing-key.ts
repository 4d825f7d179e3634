import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";

const ENCODING = "aes256gcm:";
const [ID_LENGTH, NONCE_BYTES, TAG_BYTES] = [16, 12, 16];
export const KEY_BYTES = 32;

/** Seals a value as `aes256gcm:KEY_ID:BASE64`, bound to its name so that it can't be moved to another. */
export class SealingKey {
  readonly id: string;

  constructor(readonly bytes: Buffer) {
    this.id = createHash("sha256").update(bytes).digest("hex").slice(0, ID_LENGTH);
  }

  /** Undefined for a value in the clear. */
  static idIn(value: Buffer): string | undefined {
    const head = value.toString("latin1", 0, ENCODING.length + ID_LENGTH);
    return head.startsWith(ENCODING) ? head.slice(ENCODING.length) : undefined;
  }

  seal(name: string, clear: string | Buffer): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.bytes, nonce).setAAD(Buffer.from(name));
    const sealed = Buffer.concat([nonce, cipher.update(clear), cipher.final(), cipher.getAuthTag()]);
    return `${ENCODING}${this.id}:${sealed.toString("base64")}`;
  }

  /** Undefined if it was tampered with, or sealed by another key. */
  unseal(name: string, value: Buffer): Buffer | undefined {
    const sealed = Buffer.from(value.toString("latin1", ENCODING.length + ID_LENGTH + 1), "base64");
    try {
      const nonce = sealed.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv("aes-256-gcm", this.bytes, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      return undefined;
    }
  }
}

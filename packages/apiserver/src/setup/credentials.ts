import { randomBytes, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import {
  type CertificateRequest,
  createKeyPair,
  daysUntilExpiry,
  type KeyPair,
  readFileIfPresent,
  UserError,
  writeFileAtomically,
} from "@reddwarf/daemon";

const AUTHORITY_DAYS = 3650;
const CERTIFICATE_DAYS = 365;
const RENEW_WITHIN_DAYS = 120;

/** The keys and certificates in a data directory. What is missing, outdated or near its end is made anew. */
export class Credentials {
  private constructor(
    private readonly directory: string,
    readonly authority: KeyPair,
  ) {}

  /** The directory must exist, with its `pki` folder. */
  static async open(directory: string): Promise<Credentials> {
    const path = join(directory, "pki", "ca.pem");
    let authority = await readKeyPair(path);
    if (!authority) {
      authority = await createKeyPair({
        usage: "authority",
        commonName: "reddwarf-ca",
        lifetimeDays: AUTHORITY_DAYS,
      });
      await writeKeyPair(path, authority);
    }
    return new Credentials(directory, authority);
  }

  async adminToken(): Promise<string> {
    const path = join(this.directory, "admin.token");
    const kept = (await readFileIfPresent(path))?.trim();
    if (kept) return kept;
    const token = randomBytes(32).toString("base64url");
    await writeFileAtomically(path, `${token}\n`);
    return token;
  }

  server(hosts: readonly string[]): Promise<KeyPair> {
    return this.issue("server", {
      usage: "server",
      commonName: "reddwarf-apiserver",
      hosts,
      lifetimeDays: CERTIFICATE_DAYS,
    });
  }

  client(file: string, username: string, groups: readonly string[]): Promise<KeyPair> {
    return this.issue(file, {
      usage: "client",
      commonName: username,
      organizations: groups,
      lifetimeDays: CERTIFICATE_DAYS,
    });
  }

  private async issue(file: string, request: CertificateRequest): Promise<KeyPair> {
    const path = join(this.directory, "pki", `${file}.pem`);
    const kept = await readKeyPair(path);
    if (kept && this.stillServes(kept, request)) return kept;
    const issued = await createKeyPair(request, this.authority);
    await writeKeyPair(path, issued);
    return issued;
  }

  private stillServes(
    { cert }: KeyPair,
    { commonName, organizations = [], hosts = [] }: CertificateRequest,
  ): boolean {
    const certificate = new X509Certificate(cert);
    return (
      certificate.subject === [...organizations.map((name) => `O=${name}`), `CN=${commonName}`].join("\n") &&
      hosts.every((host) => (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host))) &&
      certificate.verify(new X509Certificate(this.authority.cert).publicKey) &&
      daysUntilExpiry(cert) > RENEW_WITHIN_DAYS
    );
  }
}

/** One file holds both, so that a crash never leaves a certificate with another's key. */
function writeKeyPair(path: string, { cert, key }: KeyPair): Promise<void> {
  return writeFileAtomically(path, cert + key);
}

async function readKeyPair(path: string): Promise<KeyPair | undefined> {
  const pem = await readFileIfPresent(path);
  if (pem === undefined) return undefined;
  const keyAt = pem.indexOf("-----BEGIN PRIVATE KEY-----");
  if (keyAt <= 0) throw new UserError(`${path} is damaged: it must hold a certificate and then its key`);
  return { cert: pem.slice(0, keyAt), key: pem.slice(keyAt) };
}

/** A certificate of the user's own, from --tls-cert and --tls-key. */
export async function readOwnCertificate(
  certPath: string | undefined,
  keyPath: string | undefined,
): Promise<KeyPair | undefined> {
  if (!certPath && !keyPath) return undefined;
  if (!certPath || !keyPath) throw new UserError("--tls-cert and --tls-key must be given together");
  try {
    const pair = { cert: await readFile(certPath, "utf8"), key: await readFile(keyPath, "utf8") };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new UserError(
      `cannot use --tls-cert ${certPath} with --tls-key ${keyPath}: ${(error as Error).message}`,
    );
  }
}

import {
  createPrivateKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  X509Certificate,
} from "node:crypto";
import { link, readFile, unlink } from "node:fs/promises";
import { isIP } from "node:net";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import { jsonEqual } from "@reddwarf/core";
import {
  type CertificateRequest,
  createKeyPair,
  daysUntilExpiry,
  errorCode,
  type KeyPair,
  parseKeyPair,
  printKeyPair,
  readFileIfPresent,
  readKeyPair,
  renewalTimeMs,
  UserError,
  writeFileAtomically,
} from "@reddwarf/daemon";

const AUTHORITY_DAYS = 3650;
const DAY_MS = 86_400_000;
const CERTIFICATE_LIFETIME_MS = 365 * DAY_MS;

interface Issued {
  readonly request: CertificateRequest;
  readonly pair: KeyPair;
  readonly renewAtMs: number;
}

/** The keys and certificates in a data directory. What is missing, outdated or near its end is made anew. */
export class Credentials {
  /** By file. */
  private readonly issued = new Map<string, Issued>();

  private constructor(
    private readonly directory: string,
    readonly authority: KeyPair,
    /** Of the certificates that it issues. */
    readonly lifetimeDays: number,
  ) {}

  /** The directory must exist, with its `pki` folder. */
  static async open(
    directory: string,
    authority = "ca",
    lifetimeMs = CERTIFICATE_LIFETIME_MS,
  ): Promise<Credentials> {
    const path = join(directory, "pki", `${authority}.pem`);
    const pem = await readOrCreate(path, async () =>
      printKeyPair(
        await createKeyPair({
          usage: "authority",
          commonName: `reddwarf-${authority}`,
          lifetimeDays: AUTHORITY_DAYS,
        }),
      ),
    );
    return new Credentials(directory, parseKeyPair(path, pem), lifetimeMs / DAY_MS);
  }

  /** Whether one of those that were asked for should be asked for again. */
  get hasDue(): boolean {
    return [...this.issued.values()].some(({ renewAtMs }) => Date.now() >= renewAtMs);
  }

  async adminToken(): Promise<string> {
    const path = join(this.directory, "admin.token");
    const token = (await readOrCreate(path, () => `${randomBytes(32).toString("base64url")}\n`)).trim();
    if (!/^\S+$/.test(token)) throw new UserError(`${path} must hold one token: remove it to get a new one`);
    return token;
  }

  /** Signs the tokens of ServiceAccounts. */
  async tokenKey(): Promise<KeyObject> {
    const path = join(this.directory, "pki", "service-account.key");
    const pem = await readOrCreate(path, () => {
      const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    });
    try {
      const key = createPrivateKey(pem);
      if (key.asymmetricKeyDetails?.namedCurve === "prime256v1") return key;
    } catch {
      // Refused below, like a key of another type.
    }
    throw new UserError(`${path} is damaged: it must hold a P-256 private key`);
  }

  server(hosts: readonly string[]): Promise<KeyPair> {
    return this.issue("server", {
      usage: "server",
      commonName: "reddwarf-apiserver",
      hosts,
      lifetimeDays: this.lifetimeDays,
    });
  }

  client(file: string, username: string, groups: readonly string[]): Promise<KeyPair> {
    return this.issue(file, {
      usage: "client",
      commonName: username,
      organizations: groups,
      lifetimeDays: this.lifetimeDays,
    });
  }

  private async issue(file: string, request: CertificateRequest): Promise<KeyPair> {
    const last = this.issued.get(file);
    if (last && Date.now() < last.renewAtMs && jsonEqual(last.request, request)) return last.pair;
    const pair = await this.readOrRenew(file, request);
    this.issued.set(file, { request, pair, renewAtMs: renewalTimeMs(pair.cert) });
    return pair;
  }

  private async readOrRenew(file: string, request: CertificateRequest): Promise<KeyPair> {
    const path = join(this.directory, "pki", `${file}.pem`);
    const kept = await readKeyPair(path);
    if (kept && this.stillServes(kept, request)) return kept;
    const issued = await createKeyPair(request, this.authority);
    await writeFileAtomically(path, printKeyPair(issued));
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
      daysUntilExpiry(cert) <= this.lifetimeDays &&
      Date.now() < renewalTimeMs(cert)
    );
  }
}

/** For the cluster's secrets. Of servers that start at once in one directory, all get what the first one wrote. */
async function readOrCreate(path: string, make: () => string | Promise<string>): Promise<string> {
  const kept = await readFileIfPresent(path);
  if (kept !== undefined) return kept;
  const candidate = `${path}.${randomBytes(4).toString("hex")}`;
  await writeFileAtomically(candidate, await make());
  try {
    await link(candidate, path);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  } finally {
    await unlink(candidate);
  }
  return readFile(path, "utf8");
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

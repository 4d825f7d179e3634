import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import { type CertificateRequest, CLOCK_SKEW_MS, type KeyPair, type Subject } from "./certificates";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

export async function issueKeyPair(request: CertificateRequest, issuer?: KeyPair): Promise<KeyPair> {
  const { keys, key } = await generateKeys();
  return { cert: await certify(request, keys.publicKey, issuer ?? { key }), key };
}

export async function createSigningRequest(
  subject: Subject,
  hosts: readonly string[],
): Promise<{ request: string; key: string }> {
  const { keys, key } = await generateKeys();
  const parameters = {
    name: nameOf(subject),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: alternativeNames(hosts),
  };
  return { request: (await x509.Pkcs10CertificateRequestGenerator.create(parameters)).toString("pem"), key };
}

export async function readSigningRequest(pem: string): Promise<Subject> {
  const request = new x509.Pkcs10CertificateRequest(pem);
  if (!(await request.verify())) throw new Error("the request is not signed with its own key");
  const [commonName = "", ...others] = request.subjectName.getField("CN");
  if (others.length > 0) throw new Error("the subject has more than one common name");
  return { commonName, organizations: request.subjectName.getField("O") };
}

export async function signClientRequest(pem: string, lifetimeDays: number, issuer: KeyPair): Promise<string> {
  const { publicKey } = new x509.Pkcs10CertificateRequest(pem);
  return certify({ usage: "client", ...(await readSigningRequest(pem)), lifetimeDays }, publicKey, issuer);
}

async function generateKeys() {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  return { keys, key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString() };
}

/** An issuer without a certificate is the subject itself. */
async function certify(
  request: CertificateRequest,
  publicKey: webcrypto.CryptoKey | x509.PublicKey,
  issuer: { cert?: string; key: string },
): Promise<string> {
  const subject = nameOf(request);
  const authority = issuer.cert ? new x509.X509Certificate(issuer.cert) : undefined;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: authority?.subjectName ?? subject,
    notBefore: new Date(Date.now() - CLOCK_SKEW_MS),
    notAfter: new Date(Date.now() + request.lifetimeDays * 86_400_000),
    publicKey,
    signingKey: await signingKey(issuer.key),
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensionsFor(request),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(authority?.publicKey ?? publicKey),
    ],
  });
  return `${certificate.toString("pem")}\n`;
}

function nameOf({ commonName, organizations = [] }: Pick<CertificateRequest, keyof Subject>): x509.Name {
  // In a plain string the library would undo quotes, backslashes and `#` hex, and so write another name than it was given.
  const verbatim = (utf8String: string) => [{ utf8String }];
  return new x509.Name([
    ...organizations.map((name) => ({ O: verbatim(name) })),
    { CN: verbatim(commonName) },
  ]);
}

function signingKey(key: string): Promise<webcrypto.CryptoKey> {
  const der = createPrivateKey(key).export({ type: "pkcs8", format: "der" });
  return webcrypto.subtle.importKey("pkcs8", der, ALGORITHM, false, ["sign"]);
}

function extensionsFor({ usage, hosts = [] }: CertificateRequest): x509.Extension[] {
  const isAuthority = usage === "authority";
  const { keyCertSign, digitalSignature } = x509.KeyUsageFlags;
  const basics = [
    new x509.BasicConstraintsExtension(isAuthority, undefined, true),
    new x509.KeyUsagesExtension(isAuthority ? keyCertSign : digitalSignature, true),
  ];
  if (isAuthority) return basics;
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  return [
    ...basics,
    new x509.ExtendedKeyUsageExtension([usage === "server" ? serverAuth : clientAuth]),
    ...alternativeNames(hosts),
  ];
}

function alternativeNames(hosts: readonly string[]): x509.Extension[] {
  const names = hosts.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value }));
  return names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
}

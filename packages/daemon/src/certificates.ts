import { X509Certificate } from "node:crypto";
import { readFileIfPresent } from "./files";
import { UserError } from "./user-error";

/** A certificate and its private key, both PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Subject {
  /** For a client, its user name. */
  readonly commonName: string;
  /** For a client, its groups. */
  readonly organizations: readonly string[];
}

export interface CertificateRequest
  extends Pick<Subject, "commonName">, Partial<Pick<Subject, "organizations">> {
  readonly usage: "authority" | "server" | "client";
  /** For a server, its DNS names and addresses. */
  readonly hosts?: readonly string[];
  readonly lifetimeDays: number;
}

/** A new certificate is valid from a little earlier, for hosts whose clocks lag. */
export const CLOCK_SKEW_MS = 5 * 60_000;

// The X.509 library is slow to load, and most starts find their certificates on disk.
const library = () => import("./x509");

/** Makes a P-256 key and its certificate, signed by `issuer` or else by itself. */
export async function createKeyPair(request: CertificateRequest, issuer?: KeyPair): Promise<KeyPair> {
  return (await library()).issueKeyPair(request, issuer);
}

/** Makes a P-256 key, and a PKCS #10 request to certify it, for a server with its hosts. Both are PEM. */
export async function createSigningRequest(
  subject: Subject,
  hosts: readonly string[] = [],
): Promise<{ request: string; key: string }> {
  return (await library()).createSigningRequest(subject, hosts);
}

/** Rejects unless it is a PKCS #10 request, signed with the key that it holds. */
export async function readSigningRequest(pem: string): Promise<Subject> {
  return (await library()).readSigningRequest(pem);
}

/** A client certificate with the request's key, and the subject that `readSigningRequest` gives. Nothing else carries over. */
export async function signClientRequest(pem: string, lifetimeDays: number, issuer: KeyPair): Promise<string> {
  return (await library()).signClientRequest(pem, lifetimeDays, issuer);
}

/** One file holds both, so that a crash never leaves a certificate with another's key. */
export function printKeyPair({ cert, key }: KeyPair): string {
  return cert + key;
}

export function parseKeyPair(path: string, pem: string): KeyPair {
  const keyAt = pem.indexOf("-----BEGIN PRIVATE KEY-----");
  if (keyAt <= 0) throw new UserError(`${path} is damaged: it must hold a certificate and then its key`);
  return { cert: pem.slice(0, keyAt), key: pem.slice(keyAt) };
}

export async function readKeyPair(path: string): Promise<KeyPair | undefined> {
  const pem = await readFileIfPresent(path);
  return pem === undefined ? undefined : parseKeyPair(path, pem);
}

export function expiryTimeMs(cert: string): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

export function daysUntilExpiry(cert: string): number {
  return (expiryTimeMs(cert) - Date.now()) / 86_400_000;
}

/** When two thirds of its life have passed. */
export function renewalTimeMs(cert: string): number {
  const { validFrom, validTo } = new X509Certificate(cert);
  const endMs = Date.parse(validTo);
  return endMs - Math.max(endMs - Date.parse(validFrom) - CLOCK_SKEW_MS, 0) / 3;
}

// From `extenders` to their settings, with their certificates read and checked.
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { z } from "@reddwarf/client/kinds";
import { checkQualifiedName } from "@reddwarf/core";
import { causeOf } from "@reddwarf/daemon";
import { extenderName } from "../classes/classes";
import type { ExtenderConfig } from "./configuration";
import { checked, duration, Mistake, text, type Warn } from "./reading";

const TIMEOUT_MS = 5000;

function checkUrl(url: string): string | undefined {
  if (!/^https?:\/\/[^/]/.test(url) || !URL.canParse(url)) return "must be an http:// or https:// URL";
  return /[?#@\s]/.test(url) ? "must have no user, query, fragment or space" : undefined;
}

function checkExtended(name: string): string | undefined {
  const isExtended = name.includes("/") && !name.includes("kubernetes.io/");
  return checkQualifiedName(name) ?? (isExtended ? undefined : "must be an extended resource: DOMAIN/NAME");
}

const tlsSchema = z.object({
  insecure: z.boolean().default(false),
  serverName: text,
  ...{ caFile: text, certFile: text, keyFile: text, caData: text, certData: text, keyData: text },
});

export const extenderSchema = z.object({
  urlPrefix: checked(checkUrl),
  ...{ filterVerb: text, prioritizeVerb: text, preemptVerb: text, bindVerb: text },
  weight: z.int32().min(0).default(0),
  httpTimeout: duration,
  nodeCacheCapable: z.boolean().default(false),
  managedResources: z
    .array(z.object({ name: checked(checkExtended), ignoredByScheduler: z.boolean().default(false) }))
    .default([]),
  ignorable: z.boolean().default(false),
  enableHTTPS: z.boolean().default(false),
  tlsConfig: tlsSchema.optional(),
});
type Extender = z.output<typeof extenderSchema>;

export function extenderOf(extender: Extender, path: string, warn: Warn): ExtenderConfig {
  const { filterVerb: filter, prioritizeVerb: prioritize, preemptVerb: preempt, bindVerb: bind } = extender;
  const { urlPrefix, weight, nodeCacheCapable, ignorable, httpTimeout: timeoutMs = TIMEOUT_MS } = extender;
  if (prioritize && weight === 0)
    throw new Mistake(`${path}.weight`, "must be above 0 with a prioritizeVerb");
  if (!(filter ?? prioritize ?? preempt ?? bind)) warn(path, "is never called: it has no verb");
  const isSecure = urlPrefix.startsWith("https:");
  if (!isSecure && (extender.enableHTTPS || extender.tlsConfig))
    warn(`${path}.urlPrefix`, "begins with http://, so enableHTTPS and tlsConfig are ignored");
  return {
    name: extenderName(urlPrefix),
    verbs: { filter, prioritize, preempt, bind },
    weight,
    timeoutMs,
    nodeCacheCapable,
    managedResources: extender.managedResources.map(({ name }) => name),
    ignorable,
    tls: isSecure ? tlsOf(extender, `${path}.tlsConfig`, warn) : undefined,
  };
}

function tlsOf({ enableHTTPS, tlsConfig }: Extender, path: string, warn: Warn): ExtenderConfig["tls"] {
  const config = tlsConfig ?? { insecure: false };
  const [ca, cert, key] = (["ca", "cert", "key"] as const).map((part) => pemOf(config, part, path));
  if (ca && config.insecure) throw new Mistake(`${path}.insecure`, "can't be set together with an authority");
  if (!cert !== !key) throw new Mistake(path, "must have both a certificate and its key, or neither");
  try {
    if (ca) new X509Certificate(ca);
    createSecureContext({ cert, key });
  } catch (error) {
    throw new Mistake(path, `has a damaged certificate or key: ${(error as Error).message}`);
  }
  // That is what Kubernetes does, and what files written for it count on.
  const isUnchecked = enableHTTPS && !ca && !config.insecure;
  if (isUnchecked) warn(path, "names no authority, so with enableHTTPS any certificate is accepted");
  return {
    ca,
    cert,
    key,
    servername: config.serverName,
    rejectUnauthorized: !isUnchecked && !config.insecure,
  };
}

function pemOf(config: z.output<typeof tlsSchema>, part: "ca" | "cert" | "key", path: string) {
  const [data, file] = [config[`${part}Data`], config[`${part}File`]];
  if (data) {
    const pem = Buffer.from(data, "base64").toString();
    if (!pem.includes("-----BEGIN")) throw new Mistake(`${path}.${part}Data`, "must be PEM, in base64");
    return pem;
  }
  try {
    const pem = file && readFileSync(file, "utf8");
    if (pem === "") throw new Error("it is empty");
    return pem;
  } catch (error) {
    throw new Mistake(`${path}.${part}File`, `cannot read ${file ?? ""}: ${causeOf(error)}`);
  }
}

import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { createSecureContext } from "node:tls";
import type { LiveConfig } from "./live-config";

/** The extension of a kubeconfig's cluster whose `servers` are the further ones. kubectl keeps it, and ignores it. */
const SERVERS_EXTENSION = "reddwarf.io/servers";

/** Where an API server is, and how to trust it and be known to it. Certificates and keys are PEM. */
export interface ClientConfig {
  readonly server: string;
  /** Further servers of the same cluster, for when the one in use fails. */
  readonly otherServers?: readonly string[];
  readonly ca?: string;
  readonly serverName?: string;
  readonly insecureSkipVerify?: boolean;
  readonly token?: string;
  /** Is read again each minute, and then replaces `token`. */
  readonly tokenFile?: string;
  /** The namespace that its user works in. */
  readonly namespace?: string;
  readonly cert?: string;
  readonly key?: string;
  /** Where the servers, certificates and token come from instead, if they can change. */
  readonly live?: LiveConfig;
}

export class KubeconfigError extends Error {
  override readonly name = "KubeconfigError";
}

type Section = Record<string, unknown>;

/** Reads the current context of a kubeconfig file. */
export async function loadKubeconfig(path: string): Promise<ClientConfig> {
  try {
    // A bundle gives a CommonJS package only a default export.
    const { default: yaml } = await import("yaml");
    return await currentContext((yaml.parse(await readFile(path, "utf8")) ?? {}) as Section, dirname(path));
  } catch (cause) {
    const [reason] = (cause as Error).message.split("\n");
    throw new KubeconfigError(`cannot use the kubeconfig ${path}: ${reason?.replace(/:$/, "") ?? ""}`, {
      cause,
    });
  }
}

async function currentContext(kubeconfig: Section, directory: string): Promise<ClientConfig> {
  const named = (type: "context" | "cluster" | "user", name: unknown): Section => {
    const entries = kubeconfig[`${type}s`];
    const entry =
      Array.isArray(entries) && (entries as Section[]).find((candidate) => candidate.name === name);
    if (!entry) throw new Error(`it has no ${type} named ${JSON.stringify(name ?? "")}`);
    return (entry[type] ?? {}) as Section;
  };
  const text = (value: unknown) => (typeof value === "string" && value !== "" ? value : undefined);
  const fromFile = async (path: string | undefined) => path && readFile(resolve(directory, path), "utf8");
  const pem = async (section: Section, field: string) => {
    const inline = text(section[`${field}-data`]);
    return inline ? Buffer.from(inline, "base64").toString() : fromFile(text(section[field]));
  };

  if (!kubeconfig["current-context"]) throw new Error("it has no current-context");
  const context = named("context", kubeconfig["current-context"]);
  const cluster = named("cluster", context.cluster);
  const user = context.user ? named("user", context.user) : {};
  const server = text(cluster.server);
  if (!isServerUrl(server)) throw new Error("its cluster's server is not an https:// URL");
  if (user.exec ?? user["auth-provider"])
    throw new Error("credential plugins are not supported: give a token or a certificate");
  const tokenFile = text(user.token) ? undefined : text(user.tokenFile);
  return checkCredentials({
    server,
    otherServers: otherServersOf(cluster),
    ca: await pem(cluster, "certificate-authority"),
    serverName: text(cluster["tls-server-name"]),
    insecureSkipVerify: cluster["insecure-skip-tls-verify"] === true,
    token: text(user.token) ?? (await fromFile(tokenFile))?.trim(),
    tokenFile: tokenFile && resolve(directory, tokenFile),
    namespace: text(context.namespace),
    cert: await pem(user, "client-certificate"),
    key: await pem(user, "client-key"),
  });
}

function isServerUrl(value: unknown): value is string {
  return typeof value === "string" && /^https?:\/\//.test(value) && URL.canParse(value);
}

function otherServersOf({ extensions }: Section): string[] | undefined {
  const entries = Array.isArray(extensions) ? (extensions as (Section | null)[]) : [];
  const entry = entries.find((candidate) => candidate?.name === SERVERS_EXTENSION);
  if (!entry) return undefined;
  const servers = (entry.extension as Section | undefined)?.servers;
  if (Array.isArray(servers) && servers.every(isServerUrl)) return servers;
  throw new Error(`the servers of its extension ${SERVERS_EXTENSION} are not a list of https:// URLs`);
}

function checkCredentials(config: ClientConfig): ClientConfig {
  const { ca, cert, key } = config;
  if (ca !== undefined && !ca.includes("-----BEGIN CERTIFICATE-----"))
    throw new Error("its certificate-authority holds no certificate");
  if (!cert !== !key) throw new Error("it must have both a client-certificate and a client-key, or neither");
  try {
    createSecureContext({ cert, key });
  } catch (cause) {
    throw new Error(`its client-certificate or client-key is damaged: ${(cause as Error).message}`, {
      cause,
    });
  }
  return config;
}

/** A kubeconfig that holds all that it needs, for `loadKubeconfig` and kubectl alike. */
export function printKubeconfig(user: string, config: ClientConfig): string {
  const { server, otherServers = [], ca = "", token, cert = "", key = "" } = config;
  const base64 = (pem: string) => Buffer.from(pem).toString("base64");
  // JSON is YAML.
  const credentials = token
    ? `token: ${JSON.stringify(token)}`
    : cert && `client-certificate-data: ${base64(cert)}\n      client-key-data: ${base64(key)}`;
  const extensions = `
      extensions:
        - name: ${SERVERS_EXTENSION}
          extension:
            servers: ${JSON.stringify(otherServers)}`;
  return `apiVersion: v1
kind: Config
current-context: reddwarf
contexts:
  - name: reddwarf
    context:
      cluster: reddwarf
      user: ${user}
clusters:
  - name: reddwarf
    cluster:
      server: ${JSON.stringify(server)}
      certificate-authority-data: ${base64(ca)}${otherServers.length > 0 ? extensions : ""}
users:
  - name: ${user}
    user:
      ${credentials || "{}"}
`;
}

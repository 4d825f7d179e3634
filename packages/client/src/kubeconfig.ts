import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { createSecureContext } from "node:tls";

/** Where an API server is, and how to trust it and be known to it. Certificates and keys are PEM. */
export interface ClientConfig {
  readonly server: string;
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
  if (!server || !/^https?:\/\//.test(server) || !URL.canParse(server))
    throw new Error("its cluster's server is not an https:// URL");
  if (user.exec ?? user["auth-provider"])
    throw new Error("credential plugins are not supported: give a token or a certificate");
  const tokenFile = text(user.token) ? undefined : text(user.tokenFile);
  return checkCredentials({
    server,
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

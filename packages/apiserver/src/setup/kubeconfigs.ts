import { join } from "node:path";
import type { ClientConfig } from "@reddwarf/client";
import { readFileIfPresent, writeFileAtomically } from "@reddwarf/daemon";
import { CONTROLLER, NEW_AGENT, SCHEDULER } from "../auth/user";
import type { Credentials } from "./credentials";

const DAEMON_IDENTITIES = {
  scheduler: SCHEDULER,
  controller: CONTROLLER,
  agent: NEW_AGENT,
};

export type ClientConfigs = Record<keyof typeof DAEMON_IDENTITIES | "admin", ClientConfig>;

export interface Reachable {
  readonly server: string;
  /** What clients must trust. */
  readonly ca: string;
}

/** Writes `ca.crt` and a kubeconfig for each daemon, and last the admin's, whose arrival says that all is ready. */
export async function writeKubeconfigs(
  directory: string,
  credentials: Credentials,
  reachable: Reachable,
): Promise<ClientConfigs> {
  const daemons = Object.entries(DAEMON_IDENTITIES).map(async ([name, { username, groups }]) => {
    const config = { ...reachable, ...(await credentials.client(name, username, groups)) };
    await writeIfChanged(join(directory, `${name}.kubeconfig`), printKubeconfig(name, config));
    return [name, config] as const;
  });
  const [configs] = await Promise.all([
    Promise.all(daemons),
    writeIfChanged(join(directory, "ca.crt"), reachable.ca, 0o644),
  ]);
  const admin = { ...reachable, token: await credentials.adminToken() };
  await writeFileAtomically(join(directory, "kubeconfig"), printKubeconfig("admin", admin));
  return { ...Object.fromEntries(configs), admin } as ClientConfigs;
}

async function writeIfChanged(path: string, content: string, mode?: number): Promise<void> {
  if ((await readFileIfPresent(path)) !== content) await writeFileAtomically(path, content, mode);
}

function printKubeconfig(
  user: string,
  { server, ca = "", token, cert = "", key = "" }: ClientConfig,
): string {
  const base64 = (pem: string) => Buffer.from(pem).toString("base64");
  // A JSON string is a YAML string.
  const credentials = token
    ? `token: ${JSON.stringify(token)}`
    : `client-certificate-data: ${base64(cert)}\n      client-key-data: ${base64(key)}`;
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
      certificate-authority-data: ${base64(ca)}
users:
  - name: ${user}
    user:
      ${credentials}
`;
}

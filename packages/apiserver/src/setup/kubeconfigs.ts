import { join } from "node:path";
import { type ClientConfig, LiveConfig, printKubeconfig } from "@reddwarf/client";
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
  readonly otherServers: readonly string[];
  /** What clients must trust. */
  readonly ca: string;
}

/** The kubeconfigs in a data directory, and their likenesses for the daemons of this process. */
export class Kubeconfigs {
  private readonly live = new Map<string, LiveConfig>();

  constructor(
    private readonly directory: string,
    private readonly credentials: Credentials,
  ) {}

  /** Writes `ca.crt` and a kubeconfig for each daemon, and last the admin's, whose arrival says that all is ready. */
  async write(reachable: Reachable): Promise<ClientConfigs> {
    const { directory, credentials } = this;
    const daemons = Object.entries(DAEMON_IDENTITIES).map(async ([name, { username, groups }]) => {
      const config = { ...reachable, ...(await credentials.client(name, username, groups)) };
      const entry = [name, this.announce(name, config)] as const;
      await writeIfChanged(join(directory, `${name}.kubeconfig`), printKubeconfig(name, config));
      return entry;
    });
    const [configs] = await Promise.all([
      Promise.all(daemons),
      writeIfChanged(join(directory, "ca.crt"), reachable.ca, 0o644),
    ]);
    const admin = { ...reachable, token: await credentials.adminToken() };
    await writeFileAtomically(join(directory, "kubeconfig"), printKubeconfig("admin", admin));
    return { ...Object.fromEntries(configs), admin } as ClientConfigs;
  }

  private announce(name: string, config: ClientConfig): ClientConfig {
    const live = this.live.get(name) ?? new LiveConfig(config);
    this.live.set(name, live);
    live.update(config);
    return live.current;
  }
}

async function writeIfChanged(path: string, content: string, mode?: number): Promise<void> {
  if ((await readFileIfPresent(path)) !== content) await writeFileAtomically(path, content, mode);
}

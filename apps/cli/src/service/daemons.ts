import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "@reddwarf/daemon";
import { readyZoneBrands } from "@reddwarf/node-agent/host";
import type { Daemon, ServiceFlags, ServiceName } from "./command";
import { type DaemonLine, readDaemonLine } from "./daemon-flags";
import { findRedis } from "./redis";
import type { Confinement, Service } from "./service";

const SETTINGS = "/etc/reddwarf/settings.yaml";

const ABOUT: Readonly<Record<Daemon, { description: string; after: ServiceName[] }>> = {
  up: { description: "Reddwarf cluster", after: ["redis", "sentinel"] },
  apiserver: { description: "Reddwarf API server", after: ["redis", "sentinel"] },
  scheduler: { description: "Reddwarf scheduler", after: ["apiserver"] },
  controller: { description: "Reddwarf controller", after: ["apiserver"] },
  agent: { description: "Reddwarf node agent", after: ["apiserver"] },
  "host-operator": { description: "Reddwarf HostConfig operator", after: [] },
};

export async function daemonService(
  name: Daemon,
  words: readonly string[],
  flags: ServiceFlags,
): Promise<Service> {
  const line = await readDaemonLine(name, words);
  const { values, takesDataDir } = line;
  const runsPods = name === "agent" || (name === "up" && (values.agent || values.ownNetwork));
  if (runsPods && flags.user) throw new UserError(`--user is not for ${name}, which needs root to run pods`);

  const program = [process.execPath, realpathSync(process.argv[1] ?? "")];
  const redis = name === "up" && !values.redisUrl ? findRedis() : undefined;
  return {
    name,
    ...ABOUT[name],
    command: [...program, name, ...(await missingArgs(name, line, flags)), ...line.args],
    user: flags.user ? { name: flags.user, isOurs: false } : undefined,
    dataDir: takesDataDir ? values.dataDir : undefined,
    programDirectory: redis && !/^\/usr(\/local)?\/s?bin\//.test(redis) ? dirname(redis) : undefined,
    confinement: runsPods ? undefined : confine(name, line, redis ? [...program, redis] : program),
  };
}

async function missingArgs(name: Daemon, line: DaemonLine, { user }: ServiceFlags): Promise<string[]> {
  const { dataDir, kubeconfig, supportedBrands } = line.values;
  const args = line.takesDataDir ? ["--data-dir", dataDir] : [];
  if (!kubeconfig && name === "host-operator") throw new UserError("host-operator needs --kubeconfig");
  if (!kubeconfig && !["up", "apiserver"].includes(name))
    args.push("--kubeconfig", join(dataDir, `${name}.kubeconfig`));
  if (name === "agent" && !supportedBrands) args.push("--supported-brands", await standardBrands());
  // Another user than root would look in its home.
  if (user && !line.args.includes("--settings") && existsSync(SETTINGS)) args.push("--settings", SETTINGS);
  return args;
}

async function standardBrands(): Promise<string> {
  const brands = process.platform === "sunos" ? await readyZoneBrands() : ["reddwarf", "lx"];
  if (brands.length === 0) throw new UserError('no brand is ready: run "reddwarf brand install" first');
  return brands.join(",");
}

function confine(name: Daemon, { values, paths, takesDataDir }: DaemonLine, programs: string[]): Confinement {
  const { dataDir, redisUrl, auditLogPath, port, healthPort } = values;
  const socket = redisUrl?.startsWith("unix://") ? [redisUrl.slice("unix://".length)] : [];
  const reads = [...programs, ...paths, ...socket];
  const others = (takesDataDir ? ["agent"] : ["agent", "pki", "redis"]).map((part) => join(dataDir, part));
  const log = auditLogPath ? [dirname(resolve(auditLogPath))] : [];
  return {
    reads,
    writes: takesDataDir ? [dataDir, ...log] : [],
    hidden: others.filter((directory) => !reads.some((path) => path.startsWith(`${directory}/`))),
    // Locks on a data directory are sockets.
    usesUnixSockets: takesDataDir,
    usesLowPorts: [port, healthPort].some((each) => each && each < 1024),
    compilesCode: true,
  };
}

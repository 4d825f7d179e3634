import { randomBytes } from "node:crypto";
import { constants, existsSync, readdirSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PROGRAMS } from "@reddwarf/apiserver/private-redis";
import { readFileIfPresent, UserError, writeFileAtomically } from "@reddwarf/daemon";
import { findTool } from "@reddwarf/node-agent/host";
import type { ServiceFlags, Store } from "./command";
import { configure } from "./redis-configuration";
import type { RedisFlags } from "./redis-flags";
import type { Service } from "./service";

const USUAL_PLACE = { systemd: "/usr/bin/redis-server", smf: "/opt/local/bin/redis-server" };
/** A private Redis' data may be moved in. */
const NOT_FOREIGN = ["appendonlydir", "dump.rdb", "lost+found"];

export function findRedis(): string | undefined {
  return PROGRAMS.map(findTool).find((path) => path?.startsWith("/"));
}

const configurationOf = (name: Store, { dataDir }: RedisFlags) => join(dataDir, `${name}.conf`);

export function redisService(name: Store, flags: RedisFlags, { init, user }: ServiceFlags): Service {
  const { dataDir, port, tlsCert, tlsKey, tlsCa } = flags;
  const program = findRedis() ?? USUAL_PLACE[init];
  const configuration = configurationOf(name, flags);
  return {
    name,
    description: name === "redis" ? "Redis for Reddwarf" : "Redis Sentinel for Reddwarf",
    command: [program, configuration, ...(name === "sentinel" ? ["--sentinel"] : [])],
    after: name === "sentinel" ? ["redis"] : [],
    user: { name: user ?? "reddwarf-redis", isOurs: !user },
    dataDir,
    ownsContents: true,
    confinement: {
      reads: [program, tlsCert, tlsKey, tlsCa].filter((path) => path !== undefined),
      writes: [dataDir],
      hidden: [],
      usesUnixSockets: false,
      usesLowPorts: port < 1024,
      compilesCode: false,
    },
  };
}

/**
 * Refuses what can't be installed, and gives the step that writes the configuration. That one is for when the
 * server has stopped, since it rewrites the file while it runs. It resolves with what the user should know.
 */
export async function prepareRedis(
  name: Store,
  flags: RedisFlags,
  root: string,
): Promise<() => Promise<string[]>> {
  const path = join(root, configurationOf(name, flags));
  const passwordPath = join(root, flags.passwordFile);
  refuseForeignDirectory(path);
  const found = await readPassword(passwordPath);
  if (!found && (flags.primary ?? flags.replicaOf ?? existsSync(path)))
    throw new UserError(
      `there is no ${passwordPath}: copy it from the first Redis' host, or give --password-file`,
    );

  return async () => {
    const password = found ?? randomBytes(24).toString("hex");
    if (!found) {
      await mkdir(dirname(passwordPath), { recursive: true });
      await writeFileAtomically(passwordPath, `${password}\n`);
    }
    // Redis' user could have put a link here.
    const before = existsSync(path)
      ? await readFile(path, { encoding: "utf8", flag: constants.O_NOFOLLOW })
      : "";
    const { text, kept } = configure(flags, password, before);
    await writeFileAtomically(path, text);
    return [
      ...(found
        ? []
        : [`Wrote a new password to ${passwordPath}. Copy it to the other hosts of the control plane.`]),
      ...(kept ? [`There has been a failover, so ${kept}.`] : []),
    ];
  };
}

/** It is about to be given to Redis' user. */
function refuseForeignDirectory(configuration: string): void {
  const directory = dirname(configuration);
  if (existsSync(configuration) || !existsSync(directory)) return;
  if (readdirSync(directory).some((entry) => !NOT_FOREIGN.includes(entry)))
    throw new UserError(`${directory} holds other files: give a --data-dir that is new or empty`);
}

async function readPassword(path: string): Promise<string | undefined> {
  const password = (await readFileIfPresent(path))?.replace(/^\uFEFF|\r?\n$/g, "");
  if (password !== undefined && !/^\P{Cc}+$/u.test(password))
    throw new UserError(`${path} must hold the password, on one line`);
  return password;
}

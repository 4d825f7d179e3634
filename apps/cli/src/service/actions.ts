import { existsSync } from "node:fs";
import { chmod, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { readFileIfPresent, UserError, writeFileAtomically } from "@reddwarf/daemon";
import { runTool } from "@reddwarf/node-agent/host";
import type { ServiceFlags, ServiceName } from "./command";
import { daemonService } from "./daemons";
import { findRedis, prepareRedis, redisService } from "./redis";
import { configure } from "./redis-configuration";
import { readRedisFlags } from "./redis-flags";
import { MARK } from "./service";
import { smf } from "./smf";
import { systemd } from "./systemd";

const INITS = { systemd, smf };

export async function print(name: ServiceName, words: string[], flags: ServiceFlags): Promise<void> {
  const { service, redis } = await plan(name, words, flags);
  if (!flags.configuration) return void process.stdout.write(INITS[flags.init].render(service)[0] ?? "");
  if (!redis) throw new UserError("--configuration is for redis and sentinel");
  process.stdout.write(configure(redis.flags, "PASSWORD").text);
}

export async function install(name: ServiceName, words: string[], flags: ServiceFlags): Promise<void> {
  const { service, redis } = await plan(name, words, flags);
  const { init, paths, isInstalled, root, run } = await inspect(name, flags);
  if (redis && !flags.root && !findRedis())
    throw new UserError("redis-server is not installed: install Redis 7.0 or later");
  const writeConfiguration = redis && (await prepareRedis(redis.name, redis.flags, root));

  if (isInstalled) await run(init.stop(name)).catch(passIfUnknown);
  if (service.dataDir) {
    await mkdir(dirname(join(root, service.dataDir)), { recursive: true });
    await mkdir(join(root, service.dataDir), { recursive: true, mode: 0o700 });
  }
  for (const note of (await writeConfiguration?.()) ?? []) console.log(note);
  const contents = init.render(service);
  for (const [index, path] of paths.entries()) await put(path, contents[index]);
  await run(init.start(service));
  console.log(
    flags.root
      ? `Wrote ${paths[0]}, and started nothing.`
      : `Installed and started ${paths[0]}. See how it does with: ${init.howToWatch(name)}`,
  );
}

export async function uninstall(name: ServiceName, flags: ServiceFlags): Promise<void> {
  const { init, paths, isInstalled, run } = await inspect(name, flags);
  if (!isInstalled) {
    console.log(`There is no ${paths[0]}, so nothing was changed.`);
    return;
  }
  const { before, after } = init.forget(name);
  await run(before).catch(passIfUnknown);
  for (const path of paths) await rm(path, { force: true });
  await run(after);
  const pods = name === "up" || name === "agent" ? ' Its pods run on until "reddwarf down".' : "";
  console.log(`Removed ${paths[0]}. Its data is kept.${pods}`);
}

async function plan(name: ServiceName, given: readonly string[], flags: ServiceFlags) {
  const words = given.filter((word) => word !== "--");
  const planned = await describe(name, words, flags);
  // No escape would carry these through a unit file, XML and Redis' configuration alike.
  const unfit = [...words, ...planned.service.command].find((word) => /[\p{Cc}\uFFFE\uFFFF]/u.test(word));
  if (unfit)
    throw new UserError(`a service can't be given a control character, as in ${JSON.stringify(unfit)}`);
  return planned;
}

async function describe(name: ServiceName, words: readonly string[], flags: ServiceFlags) {
  if (name !== "redis" && name !== "sentinel") return { service: await daemonService(name, words, flags) };
  const redis = { name, flags: readRedisFlags(name, words) };
  return { service: redisService(name, redis.flags, flags), redis };
}

async function inspect(name: ServiceName, flags: ServiceFlags) {
  const { root = "/" } = flags;
  const init = INITS[flags.init];
  if (!flags.root && !existsSync(init.sign))
    throw new UserError(
      `${flags.init} doesn't run this host: give another --init, or --root to write the files alone`,
    );
  if (!flags.root && process.getuid?.() !== 0)
    throw new UserError("only root can change this host's services");

  const paths = init.pathsOf(name).map((path) => join(root, path));
  const present = await readFileIfPresent(paths[0] ?? "");
  if (present?.includes(MARK) === false)
    throw new UserError(`${paths[0]} was not written by reddwarf service, or is masked: move it away first`);
  const run = (commands: string[][]) => (flags.root ? Promise.resolve() : runEach(commands));
  return { init, paths, isInstalled: present !== undefined, root, run };
}

async function runEach(commands: readonly string[][]): Promise<void> {
  for (const command of commands) {
    await runTool(command).catch((error: unknown) => {
      throw new UserError(`${command.join(" ")} failed: ${(error as Error).message}`);
    });
  }
}

/** The service manager may never have heard of a service whose install failed. */
function passIfUnknown(error: unknown): void {
  if (!/not loaded|doesn't match any/.test(String(error))) throw error;
}

async function put(path: string, content: string | undefined): Promise<void> {
  if (content === undefined) return rm(path, { force: true });
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomically(path, content);
  await chmod(path, 0o644);
}

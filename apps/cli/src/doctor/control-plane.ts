import { existsSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { examineRedisAt, examineRedisProgram } from "@reddwarf/apiserver/examine-redis";
import { listen } from "@reddwarf/daemon";
import { attempt, type Finding, findTool, ok, problem, runTool, warning } from "@reddwarf/node-agent/doctor";
import { isClusterRunning } from "../cluster-lock";
import type { UpFlags } from "../up";

const NODE_MIN = "20.20";
/** Kubernetes' own rule: a client may be one minor version from its server. */
const KUBECTL_VERSIONS = /^1\.3[345]\./;

const REDIS_SOURCES: Partial<Record<NodeJS.Platform, string>> = {
  linux: "apt-get install redis-server, or dnf install valkey",
  darwin: "brew install redis",
  sunos: "pkgin install redis, from pkgsrc",
};

export function examineNodeJs(version: string): Finding {
  return version.localeCompare(NODE_MIN, "en", { numeric: true }) >= 0
    ? ok(`Node.js is ${version}`)
    : problem(`Node.js ${version} is too old`, `Install Node.js ${NODE_MIN} or later.`);
}

export async function examineControlPlane(flags: UpFlags): Promise<Finding[]> {
  return [await examineRedis(flags), await examinePort(flags)];
}

function examineRedis(flags: UpFlags): Promise<Finding> {
  const { redisUrl, redisAllowDataLoss = false } = flags;
  if (redisUrl !== undefined) {
    // The URL is never shown, since it may hold a password.
    return attempt("Mend that, or leave out --redis-url to get a private Redis.", async () =>
      ok(
        `Redis ${await examineRedisAt(redisUrl, redisAllowDataLoss, flags)} answers at --redis-url, and is fit`,
      ),
    );
  }
  const source = REDIS_SOURCES[process.platform] ?? "from your system's packages";
  return attempt(`Install Redis 7.0 or later (${source}), or give --redis-url.`, async () =>
    ok(`${await examineRedisProgram()} is installed`),
  );
}

function examinePort({ dataDir, bind, port }: UpFlags): Promise<Finding> {
  return attempt("Give another --port or --bind.", async () => {
    if (existsSync(dataDir) && statSync(dataDir).isDirectory() && (await isClusterRunning(dataDir)))
      return problem(
        `a cluster is already running in ${dataDir}`,
        "For a second one, give another --data-dir.",
      );
    const server = createServer((caller) => caller.destroy());
    await listen(server, bind, port);
    await new Promise((resolve) => server.close(resolve));
    return ok(`the API can listen on ${bind}, port ${port}`);
  });
}

export async function examineKubectl(): Promise<Finding> {
  const mend = "Install kubectl 1.34, here or on the machine from which you use the cluster.";
  const path = findTool("kubectl");
  if (!path) return warning("kubectl is not installed", mend);
  const output = await runTool([path, "version", "--client"]).catch(() => "");
  const version = /\bv(\d+\.\d+\.\d+)/.exec(output)?.[1];
  if (!version) return warning(`${path} doesn't tell its version`, mend);
  return KUBECTL_VERSIONS.test(version)
    ? ok(`kubectl ${version} is at ${path}`)
    : warning(`kubectl ${version} at ${path} is more than one version from 1.34`, mend);
}

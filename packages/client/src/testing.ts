// `@reddwarf/client/testing`: a whole cluster for an operator's tests.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "./client";
import { type Definable, installKinds } from "./kinds/definitions";
import { type ClientConfig, loadKubeconfig } from "./kubeconfig";

export interface TestClusterOptions {
  /** Their CRDs are installed. */
  readonly kinds?: readonly Definable[];
  /** The command that runs Reddwarf. Unless given, `reddwarf` from the PATH. */
  readonly program?: readonly [string, ...string[]];
  /** Further flags for `reddwarf up`. */
  readonly flags?: readonly string[];
}

export interface RunningTestCluster {
  /** The path of an admin's kubeconfig, which nothing else uses. */
  readonly kubeconfig: string;
  readonly config: ClientConfig;
  readonly client: Client;
  /** Ends it, and removes its data. */
  stop(): Promise<void>;
}

/** Starts a real control plane on its own Redis and a free port, with one simulated node, where pods run nothing. */
export async function startTestCluster(options: TestClusterOptions = {}): Promise<RunningTestCluster> {
  const { kinds = [], program: [command, ...args] = ["reddwarf"], flags = [] } = options;
  const directory = await mkdtemp(join(tmpdir(), "reddwarf-test-"));
  const own = ["--data-dir", directory, "--port", String(await freePort()), "--runtime", "simulated"];
  // The settings file, or a variable such as REDDWARF_REDIS_URL, could point the test at a cluster that matters.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("REDDWARF_")),
  );
  env.REDDWARF_SETTINGS = "/dev/null";
  const up = spawn(command, [...args, "up", ...own, ...flags], { env, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => up.kill();
  process.once("exit", kill);
  let complaints = "";
  up.stderr.on("data", (chunk: Buffer) => (complaints = (complaints + chunk.toString()).slice(-4096)));
  const ended = once(up, "close").catch((error: unknown) => (complaints = String(error)));

  let client: Client | undefined;
  async function stop(): Promise<void> {
    client?.close();
    process.off("exit", kill);
    kill();
    await ended;
    await rm(directory, { recursive: true, force: true });
  }

  try {
    // Its first output is the welcome, once everything runs.
    const isUp = await Promise.race([once(up.stdout, "data").then(() => true), ended.then(() => false)]);
    if (!isUp) throw new Error(`${command} up did not start: ${complaints}`);
    const kubeconfig = join(directory, "kubeconfig");
    const config = await loadKubeconfig(kubeconfig);
    client = new Client(config);
    await installKinds(client, kinds);
    return { kubeconfig, config, client, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { STANDARD_PATH } from "../../host/programs";
import { readLog } from "../../logs/read-log";
import type {
  Confinement,
  ContainerIdentity,
  ContainerSpec,
  RootFileSystem,
  Runtime,
  RuntimeContainer,
  Sandbox,
  SandboxSpec,
} from "../../runtimes/runtime";
import type { Check } from "./check";

const PATIENCE_MS = 45_000;

export const IDENTITY: ContainerIdentity = {
  name: "main",
  attempt: 3,
  crashes: 1,
  image: "i",
  imageId: "id",
  stopSignal: "SIGTERM",
};

export const USUAL_CONFINEMENT: Confinement = {
  privileged: false,
  capabilities: { add: [], drop: [] },
  readOnlyRoot: false,
  noNewPrivileges: false,
  seccomp: "unconfined",
};

export interface BenchOptions {
  /** Opens the runtime under test, on a directory that is the bench's alone. */
  readonly open: (signal: AbortSignal) => Promise<Runtime>;
  /** Where checks may make files. */
  readonly scratch: string;
  readonly brand: string;
  /** Containers' root, which must have a shell and the usual tools. The host's, unless given. */
  readonly root?: RootFileSystem;
  /** Gives up the check that is running. */
  readonly signal: AbortSignal;
}

/** What one check works with: a runtime, and a sandbox in it. */
export class Bench {
  runtime!: Runtime;
  sandbox!: Sandbox;
  private agent = new AbortController();

  private constructor(private readonly options: BenchOptions) {}

  /** Leaves no sandbox behind, however the check ends. */
  static async run(check: Check, options: BenchOptions): Promise<void> {
    const bench = new Bench(options);
    // What a check waits for ends with its containers, so it has settled before the rest is removed.
    const giveUp = () => void bench.sandbox.halt().catch(() => undefined);
    try {
      await bench.reopen();
      bench.sandbox = await bench.createSandbox();
      options.signal.throwIfAborted();
      options.signal.addEventListener("abort", giveUp);
      await check.run(bench);
    } finally {
      options.signal.removeEventListener("abort", giveUp);
      await bench.clear().finally(() => bench.stopAgent());
    }
  }

  get signal(): AbortSignal {
    return this.options.signal;
  }

  /** A new, empty directory on the host. */
  directory(): Promise<string> {
    return mkdtemp(join(this.options.scratch, "files-"));
  }

  stopAgent(): void {
    this.agent.abort();
  }

  /** As a restarted agent does. */
  async reopen(): Promise<Sandbox[]> {
    this.stopAgent();
    this.agent = new AbortController();
    setMaxListeners(0, this.agent.signal);
    this.runtime = await this.options.open(this.agent.signal);
    return this.runtime.recover();
  }

  /** The sandbox and its first container, as a restarted agent finds them. */
  async recover(): Promise<{ sandbox: Sandbox; container: RuntimeContainer }> {
    const [sandbox] = await this.reopen();
    const container = sandbox?.recovered[0];
    assert.ok(sandbox && container, "a restarted agent doesn't find the container");
    return { sandbox, container };
  }

  createSandbox(more: Partial<SandboxSpec> = {}): Promise<Sandbox> {
    this.signal.throwIfAborted();
    return this.runtime.createSandbox({
      uid: randomUUID(),
      namespace: "default",
      name: "pod",
      hostname: "pod",
      brand: this.options.brand,
      caps: {},
      cpuRequestMillis: 100,
      processesMax: 100,
      network: { kind: this.runtime.features.has("network") ? "loopback" : "host" },
      mounts: [],
      processNamespace: "container",
      hostIpc: false,
      sysctls: {},
      ...more,
    });
  }

  start(script: string, more: Partial<ContainerSpec> = {}, within = this.sandbox): Promise<RuntimeContainer> {
    this.signal.throwIfAborted();
    return within.startContainer({
      identity: IDENTITY,
      root: this.options.root ?? { kind: "host" },
      command: ["sh", "-c", script],
      env: { PATH: STANDARD_PATH },
      workingDirectory: "/",
      user: { uid: 0, gid: 0, groups: [] },
      mounts: [],
      stdin: false,
      stdinOnce: false,
      tty: false,
      resources: { cpuRequestMillis: 100, oomScoreAdjustment: 500 },
      confinement: USUAL_CONFINEMENT,
      ...more,
    });
  }

  /** A container that has printed "up", and ends at once on SIGTERM. */
  async idle(more: Partial<ContainerSpec> = {}, within = this.sandbox): Promise<RuntimeContainer> {
    const script = "trap 'exit 0' TERM; echo up; while :; do sleep 1000 & wait; done";
    const container = await this.start(script, more, within);
    if (this.runtime.features.has("processes")) await this.printed(container, "up\n");
    return container;
  }

  /** Runs a container to its end. Gives the message of its exit, and then its log. */
  async outputOf(script: string, more: Partial<ContainerSpec> = {}, within = this.sandbox): Promise<string> {
    const container = await this.start(script, more, within);
    const { message = "" } = await container.exited;
    return message + (await this.logOf(container));
  }

  logOf(container: RuntimeContainer): Promise<string> {
    return text(readLog(container, {}, this.signal));
  }

  printed(container: RuntimeContainer, log: string): Promise<void> {
    return this.until(async () => assert.equal(await this.logOf(container), log));
  }

  /** Tries until it no longer throws. */
  async until<T>(attempt: () => T | Promise<T>): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS;
    for (let delayMs = 5; ; delayMs = Math.min(delayMs * 1.5, 200)) {
      try {
        return await attempt();
      } catch (error) {
        if (Date.now() > deadline || this.signal.aborted) throw error;
      }
      await setTimeout(delayMs);
    }
  }

  private async clear(): Promise<void> {
    for (const sandbox of await this.reopen()) await sandbox.destroy();
    assert.equal((await this.reopen()).length, 0, "a sandbox that was destroyed is still found");
  }
}

export async function assertExit(container: RuntimeContainer, code: number, reason: string): Promise<void> {
  const exit = await container.exited;
  const wanted = `${code} (${reason})`;
  const got = `${exit.code} (${exit.reason})`;
  assert.ok(got === wanted, `the container ended with ${got}, not ${wanted}. ${exit.message ?? ""}`);
}

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { aborted } from "@reddwarf/client";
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
  private readonly begun: Promise<unknown>[] = [];
  private isOver = false;

  private constructor(private readonly options: BenchOptions) {}

  /** Leaves no sandbox behind, however the check ends. */
  static async run(check: Check, options: BenchOptions): Promise<void> {
    const bench = new Bench(options);
    try {
      await bench.reopen();
      bench.sandbox = await bench.createSandbox();
      options.signal.throwIfAborted();
      await Promise.race([check.run(bench), aborted(options.signal)]);
      options.signal.throwIfAborted();
    } finally {
      bench.isOver = true;
      await Promise.allSettled(bench.begun);
      bench.stopAgent();
      await Bench.clear(options.open);
    }
  }

  /** Destroys every sandbox of a runtime. What it resolves with has been let go of, and only describes it. */
  static async clear(open: BenchOptions["open"]): Promise<Runtime> {
    const agent = new AbortController();
    setMaxListeners(0, agent.signal);
    try {
      for (const sandbox of await (await open(agent.signal)).recover()) await sandbox.destroy();
      const runtime = await open(agent.signal);
      assert.equal((await runtime.recover()).length, 0, "a sandbox that was destroyed is still found");
      return runtime;
    } finally {
      agent.abort();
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
  reopen(): Promise<Sandbox[]> {
    return this.begin(async () => {
      this.stopAgent();
      this.agent = new AbortController();
      setMaxListeners(0, this.agent.signal);
      this.runtime = await this.options.open(this.agent.signal);
      return this.runtime.recover();
    });
  }

  /** The sandbox and its first container, as a restarted agent finds them. */
  async recover(): Promise<{ sandbox: Sandbox; container: RuntimeContainer }> {
    const [sandbox] = await this.reopen();
    const container = sandbox?.recovered[0];
    assert.ok(sandbox && container, "a restarted agent doesn't find the container");
    return { sandbox, container };
  }

  createSandbox(more: Partial<SandboxSpec> = {}): Promise<Sandbox> {
    const spec: SandboxSpec = {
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
    };
    return this.begin(() => this.runtime.createSandbox(spec));
  }

  start(script: string, more: Partial<ContainerSpec> = {}, within = this.sandbox): Promise<RuntimeContainer> {
    const spec: ContainerSpec = {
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
    };
    return this.begin(() => within.startContainer(spec));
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

  /** Waits until a container that runs on has this log. */
  async printed(container: RuntimeContainer, log: string): Promise<void> {
    await this.until(async () => container.exit ?? assert.equal(await this.logOf(container), log));
    if (!container.exit) return;
    const { code, message = await this.logOf(container) } = container.exit;
    assert.fail(`the container ended early, with ${code}: ${message}`);
  }

  /** Tries until it no longer throws. */
  async until<T>(attempt: () => T | Promise<T>): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS;
    for (let delayMs = 5; ; delayMs = Math.min(delayMs * 1.5, 200)) {
      try {
        return await attempt();
      } catch (error) {
        if (Date.now() > deadline || this.isOver) throw error;
      }
      await setTimeout(delayMs);
    }
  }

  /** A check that was given up may run on, but must make nothing during the clean-up or after it. */
  private begin<T>(change: () => Promise<T>): Promise<T> {
    assert.ok(!this.isOver, "the check is over");
    const done = change();
    this.begun.push(done);
    return done;
  }
}

export async function assertExit(container: RuntimeContainer, code: number, reason: string): Promise<void> {
  const exit = await container.exited;
  const wanted = `${code} (${reason})`;
  const got = `${exit.code} (${exit.reason})`;
  assert.ok(got === wanted, `the container ended with ${got}, not ${wanted}. ${exit.message ?? ""}`);
}

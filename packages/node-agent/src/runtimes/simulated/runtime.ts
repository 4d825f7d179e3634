import { randomBytes } from "node:crypto";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { REDDWARF_VERSION } from "@reddwarf/core";
import { readRecord, writeRecord } from "../../host/records";
import type {
  ContainerIdentity,
  ContainerSpec,
  Exit,
  Runtime,
  RuntimeContainer,
  RuntimeOptions,
  Sandbox,
  SandboxSpec,
  SimulatedEnd,
} from "../runtime";

interface ContainerRecord {
  readonly id: string;
  readonly identity: ContainerIdentity;
  readonly startedAtMs: number;
  readonly end?: SimulatedEnd;
  exit?: Exit;
}

interface SandboxRecord {
  readonly spec: SandboxSpec;
  isRunning: boolean;
  containers: ContainerRecord[];
}

const runsNothing = () => Promise.reject(new Error("this node is simulated, and runs nothing"));

/** Runs nothing: a container is a line in a file, and lasts until its time is up or it is signalled. */
export async function openSimulated({ directory, logger, signal }: RuntimeOptions): Promise<Runtime> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  return {
    name: "simulated",
    version: REDDWARF_VERSION,
    features: new Set(["network"]),
    brands: "any",

    async recover() {
      const sandboxes = [];
      for (const name of await readdir(directory)) {
        const path = join(directory, name);
        const record = name.endsWith(".json") && (readRecord(path) as SandboxRecord | undefined);
        if (record) sandboxes.push(new SimulatedSandbox(path, record, signal, logger));
        else await rm(path);
      }
      return sandboxes;
    },
    createSandbox(spec) {
      const record = { spec, isRunning: true, containers: [] };
      return Promise.resolve(
        new SimulatedSandbox(join(directory, `${spec.uid}.json`), record, signal, logger),
      );
    },
  };
}

class SimulatedSandbox implements Sandbox {
  readonly recovered: RuntimeContainer[];
  readonly connect = runsNothing;
  private readonly containers = new Set<RuntimeContainer>();

  constructor(
    private readonly path: string,
    private readonly record: SandboxRecord,
    private readonly letGo: AbortSignal,
    private readonly logger: RuntimeOptions["logger"],
  ) {
    this.recovered = record.containers.map((container) => this.track(container));
  }

  get spec(): SandboxSpec {
    return this.record.spec;
  }

  get isRunning(): boolean {
    return this.record.isRunning;
  }

  startContainer({ identity, simulatedEnd: end }: ContainerSpec): Promise<RuntimeContainer> {
    const record = { id: randomBytes(16).toString("hex"), identity, startedAtMs: Date.now(), end };
    const containers = [...this.record.containers, record];
    writeRecord(this.path, { ...this.record, containers });
    this.record.containers = containers;
    return Promise.resolve(this.track(record));
  }

  halt(): Promise<void> {
    if (!this.isRunning) return Promise.resolve();
    for (const container of this.containers) container.signal("SIGKILL");
    this.record.isRunning = false;
    this.saveIfPossible();
    return Promise.resolve();
  }

  async destroy(): Promise<void> {
    await this.halt();
    await rm(this.path, { force: true });
  }

  private track(record: ContainerRecord): RuntimeContainer {
    let announce!: (exit: Exit) => void;
    const finish = (code: number) => {
      if (record.exit) return;
      clearTimeout(timer);
      record.exit = { code, reason: code === 0 ? "Completed" : "Error", finishedAtMs: Date.now() };
      this.saveIfPossible();
      announce(record.exit);
    };
    const { end, startedAtMs } = record;
    const timer =
      end &&
      setTimeout(
        () => {
          if (!this.letGo.aborted) finish(end.code);
        },
        Math.max(startedAtMs + end.afterMs - Date.now(), 0),
      ).unref();
    const container: RuntimeContainer = {
      ...record,
      get exit() {
        return record.exit;
      },
      exited: new Promise((resolve) => (announce = resolve)),
      logPath: undefined,
      exec: runsNothing,
      signal: (name) => finish(name === "SIGKILL" ? 137 : 0),
      remove: () => {
        this.containers.delete(container);
        this.record.containers = this.record.containers.filter((other) => other !== record);
        this.saveIfPossible();
        return Promise.resolve();
      },
    };
    if (record.exit) announce(record.exit);
    this.containers.add(container);
    return container;
  }

  /** What has ended has ended, even on a full disk. */
  private saveIfPossible(): void {
    try {
      writeRecord(this.path, this.record);
    } catch (error) {
      this.logger.warn({ error: String(error) }, "could not write down that a container has ended");
    }
  }
}

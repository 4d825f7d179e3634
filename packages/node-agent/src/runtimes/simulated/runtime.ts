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
} from "../runtime";

interface ContainerRecord {
  readonly id: string;
  readonly identity: ContainerIdentity;
  readonly startedAtMs: number;
  exit?: Exit;
}

interface SandboxRecord {
  readonly spec: SandboxSpec;
  isRunning: boolean;
  containers: ContainerRecord[];
}

const runsNothing = () => Promise.reject(new Error("this node is simulated, and runs nothing"));

/** Runs nothing: a container is a line in a file, and lasts until it is signalled. */
export async function openSimulated({ directory }: RuntimeOptions): Promise<Runtime> {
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
        if (record) sandboxes.push(new SimulatedSandbox(path, record));
        else await rm(path);
      }
      return sandboxes;
    },
    createSandbox(spec) {
      const record = { spec, isRunning: true, containers: [] };
      return Promise.resolve(new SimulatedSandbox(join(directory, `${spec.uid}.json`), record));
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
  ) {
    this.recovered = record.containers.map((container) => this.track(container));
  }

  get spec(): SandboxSpec {
    return this.record.spec;
  }

  get isRunning(): boolean {
    return this.record.isRunning;
  }

  startContainer({ identity }: ContainerSpec): Promise<RuntimeContainer> {
    const record = { id: randomBytes(16).toString("hex"), identity, startedAtMs: Date.now() };
    this.record.containers.push(record);
    this.save();
    return Promise.resolve(this.track(record));
  }

  halt(): Promise<void> {
    if (!this.isRunning) return Promise.resolve();
    for (const container of this.containers) container.signal("SIGKILL");
    this.record.isRunning = false;
    this.save();
    return Promise.resolve();
  }

  async destroy(): Promise<void> {
    await this.halt();
    await rm(this.path, { force: true });
  }

  private track(record: ContainerRecord): RuntimeContainer {
    let announce!: (exit: Exit) => void;
    const container: RuntimeContainer = {
      ...record,
      get exit() {
        return record.exit;
      },
      exited: new Promise((resolve) => (announce = resolve)),
      logPath: undefined,
      exec: runsNothing,
      signal: (name) => {
        if (record.exit) return;
        const how = name === "SIGKILL" ? { code: 137, reason: "Error" as const } : undefined;
        record.exit = { code: 0, reason: "Completed", ...how, finishedAtMs: Date.now() };
        this.save();
        announce(record.exit);
      },
      remove: () => {
        this.containers.delete(container);
        this.record.containers = this.record.containers.filter((other) => other !== record);
        this.save();
        return Promise.resolve();
      },
    };
    if (record.exit) announce(record.exit);
    this.containers.add(container);
    return container;
  }

  private save(): void {
    writeRecord(this.path, this.record);
  }
}

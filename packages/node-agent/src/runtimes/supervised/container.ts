// A supervisor is a container's parent, and outlives the agent. It keeps these files in the container's directory:
//   pid      of the first process
//   started  exists once that process runs
//   log      its output
//   exit     its exit code
// It holds a lifeline until it has written the last of them.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { watchLifeline } from "../../host/lifeline";
import { readRecord, writeRecord } from "../../host/records";
import { sendSignal } from "../../host/signals";
import type {
  ContainerIdentity,
  ExecRequest,
  ExecSession,
  Exit,
  RuntimeContainer,
  RuntimeOptions,
} from "../runtime";

export interface ContainerRecord {
  readonly identity: ContainerIdentity;
  readonly startedAtMs: number;
  readonly exit?: Exit;
}

/** What differs between runtimes once a container has started. */
export interface ContainerDriver extends Pick<RuntimeContainer, "openInput" | "resize" | "usage"> {
  readonly lifeline: string;
  /** For a container that is not itself the supervisor's child. */
  signal?(name: string): void;
  exec(request: ExecRequest): ExecSession;
  /** What the runtime knows of an exit beyond its code. */
  explain(exit: Exit): Promise<Exit>;
  /** Ends what is left of a container whose supervisor has gone. Safe to repeat. */
  cleanUp(wasWatched: boolean): Promise<void>;
}

const RECORD = "container.json";

export async function makeContainerDirectory(parent: string, identity: ContainerIdentity): Promise<string> {
  const directory = join(parent, randomBytes(16).toString("hex"));
  await mkdir(directory, { recursive: true });
  writeRecord(join(directory, RECORD), { identity, startedAtMs: Date.now() });
  return directory;
}

export function recordStartError(directory: string, message: string): void {
  const exit: Exit = { code: 128, reason: "StartError", message, finishedAtMs: Date.now() };
  writeRecord(join(directory, RECORD), { ...recordIn(directory), exit });
}

/** Whether the start of the container in a directory came to an end, good or bad. */
export function isStartSettled(directory: string): boolean {
  const record = recordIn(directory);
  return record !== undefined && (record.exit !== undefined || existsSync(join(directory, "started")));
}

export function readNumber(path: string): number {
  try {
    return parseInt(readFileSync(path, "utf8"));
  } catch {
    return NaN;
  }
}

function recordIn(directory: string): ContainerRecord | undefined {
  return readRecord(join(directory, RECORD)) as ContainerRecord | undefined;
}

/** A container under a supervisor, whichever agent started it. */
export class SupervisedContainer implements RuntimeContainer {
  readonly id: string;
  readonly identity: ContainerIdentity;
  readonly startedAtMs: number;
  readonly logPath: string;
  readonly pid: number;
  readonly exited: Promise<Exit>;
  readonly openInput: RuntimeContainer["openInput"];
  readonly resize: RuntimeContainer["resize"];
  readonly usage: RuntimeContainer["usage"];
  exit: Exit | undefined;
  private isSupervised: boolean;

  private constructor(
    readonly directory: string,
    private readonly driver: ContainerDriver,
    private readonly options: RuntimeOptions,
  ) {
    const record = recordIn(directory);
    if (!record) throw new Error(`${directory} holds no container`);
    this.id = basename(directory);
    this.identity = record.identity;
    this.startedAtMs = record.startedAtMs;
    this.logPath = join(directory, "log");
    this.pid = readNumber(join(directory, "pid"));
    this.openInput = driver.openInput?.bind(driver);
    this.resize = driver.resize?.bind(driver);
    this.usage = driver.usage?.bind(driver);
    const supervisorGone = record.exit ? undefined : watchLifeline(driver.lifeline, options.signal);
    this.isSupervised = supervisorGone !== undefined;
    this.exited = supervisorGone?.then(() => this.settle(record)) ?? this.settle(record);
  }

  /** One that has ended already has its `exit`. */
  static async open(directory: string, driver: ContainerDriver, options: RuntimeOptions) {
    const container = new SupervisedContainer(directory, driver, options);
    if (!container.isSupervised) await container.exited;
    return container;
  }

  signal(name: string): void {
    // Only while the supervisor has not collected the process is the pid sure to be the container's.
    if (!this.isSupervised || existsSync(join(this.directory, "exit"))) return;
    if (this.driver.signal) this.driver.signal(name);
    else sendSignal(this.pid, name);
  }

  exec(request: ExecRequest): Promise<ExecSession> {
    return new Promise((resolve) => {
      if (!this.isSupervised) throw new Error("the container is not running");
      resolve(this.driver.exec(request));
    });
  }

  remove(): Promise<void> {
    return rm(this.directory, { recursive: true, force: true });
  }

  private async settle(record: ContainerRecord): Promise<Exit> {
    const wasWatched = this.isSupervised;
    this.isSupervised = false;
    const warn = (error: unknown) => {
      this.options.logger.warn(
        { container: this.id, error: String(error) },
        "could not tidy up after a container",
      );
    };
    let exit = record.exit ?? this.readExit();
    try {
      if (!record.exit) {
        exit = await this.driver.explain(exit);
        writeRecord(join(this.directory, RECORD), { ...record, exit });
      }
    } catch (error) {
      warn(error);
    }
    await this.driver.cleanUp(wasWatched).catch(warn);
    return (this.exit = exit);
  }

  private readExit(): Exit {
    const path = join(this.directory, "exit");
    const code = readNumber(path);
    if (Number.isNaN(code)) {
      const message = "The container's supervisor ended without its exit code";
      return { code: 137, reason: "ContainerStatusUnknown", message, finishedAtMs: Date.now() };
    }
    const finishedAtMs = Math.max(Math.floor(statSync(path).mtimeMs), this.startedAtMs);
    return { code, reason: code === 0 ? "Completed" : "Error", finishedAtMs };
  }
}

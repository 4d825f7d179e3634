import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { readRecord, writeRecord } from "../../host/records";
import type { ContainerSpec, RuntimeContainer, RuntimeOptions, Sandbox, SandboxSpec } from "../runtime";
import {
  type ContainerDriver,
  isStartSettled,
  makeContainerDirectory,
  recordStartError,
  SupervisedContainer,
} from "./container";

/** What differs between runtimes whose containers run under supervisors. One driver serves one sandbox. */
export interface SandboxDriver {
  boot(spec: SandboxSpec): Promise<void>;
  isBooted(): boolean;
  /** Frees all that `boot` took, however far it came. Safe to repeat. */
  shutDown(): Promise<void>;
  /** Resolves once the container in this directory has started. */
  launch(directory: string, spec: ContainerSpec, sandbox: SupervisedSandbox): Promise<void>;
  /** Resolves once a launch that an earlier agent began has come to an end. */
  awaitLaunch(directory: string): Promise<void>;
  container(directory: string): ContainerDriver;
  connect(port: number, spec: SandboxSpec, signal: AbortSignal): Promise<Duplex>;
  networkNamespace?(spec: SandboxSpec): string | undefined;
}

/** A launch has failed for a cause in the host and not in the container, so it doesn't count as a run. */
export class HostFault extends Error {}

/** Exists from when the sandbox has booted until it is destroyed. */
const RECORD = "sandbox.json";

/** The sandboxes in `<directory>/pods`, each in a directory named for its pod's uid. */
export async function openSandboxes(
  options: RuntimeOptions,
  driverFor: (directory: string) => SandboxDriver,
) {
  const parent = join(options.directory, "pods");
  await mkdir(parent, { recursive: true, mode: 0o700 });

  async function discard(directory: string): Promise<void> {
    await driverFor(directory).shutDown();
    await rm(directory, { recursive: true, force: true });
  }

  async function recoverOne(directory: string): Promise<Sandbox[]> {
    const spec = readRecord(join(directory, RECORD)) as SandboxSpec | undefined;
    if (!spec) {
      await discard(directory).catch((error: unknown) => {
        options.logger.warn({ directory, error: String(error) }, "could not remove a half-made sandbox");
      });
      return [];
    }
    const sandbox = new SupervisedSandbox(directory, spec, driverFor(directory), options);
    await sandbox.recoverContainers();
    return [sandbox];
  }

  return {
    async recover(): Promise<Sandbox[]> {
      const uids = await readdir(parent);
      return (await Promise.all(uids.map((uid) => recoverOne(join(parent, uid))))).flat();
    },
    async createSandbox(spec: SandboxSpec): Promise<Sandbox> {
      const directory = join(parent, spec.uid);
      const driver = driverFor(directory);
      try {
        await mkdir(join(directory, "containers"), { recursive: true });
        await driver.boot(spec);
        writeRecord(join(directory, RECORD), spec);
      } catch (error) {
        await discard(directory);
        throw error;
      }
      return new SupervisedSandbox(directory, spec, driver, options);
    },
  };
}

export class SupervisedSandbox implements Sandbox {
  readonly recovered: RuntimeContainer[] = [];
  readonly networkNamespace: string | undefined;
  isRunning: boolean;
  private readonly running = new Set<SupervisedContainer>();
  private ownStart: Promise<SupervisedContainer> | undefined;

  constructor(
    private readonly directory: string,
    readonly spec: SandboxSpec,
    private readonly driver: SandboxDriver,
    private readonly options: RuntimeOptions,
  ) {
    this.isRunning = driver.isBooted();
    this.networkNamespace = driver.networkNamespace?.(spec);
  }

  async recoverContainers(): Promise<void> {
    const parent = join(this.directory, "containers");
    for (const id of await readdir(parent)) {
      const directory = join(parent, id);
      if (!isStartSettled(directory)) await this.driver.awaitLaunch(directory);
      if (isStartSettled(directory)) this.recovered.push(await this.open(directory));
      else await this.discard(directory);
    }
  }

  async startContainer(spec: ContainerSpec): Promise<SupervisedContainer> {
    if (!this.isRunning) throw new Error("the sandbox has halted");
    const directory = await makeContainerDirectory(join(this.directory, "containers"), spec.identity);
    await this.driver.launch(directory, spec, this).catch(async (error: unknown) => {
      if (error instanceof HostFault) {
        await this.discard(directory);
        throw error;
      }
      if (!isStartSettled(directory)) recordStartError(directory, (error as Error).message);
    });
    return this.open(directory);
  }

  /** For the one container that a driver may need for itself. */
  async ensureOwnContainer(spec: ContainerSpec): Promise<SupervisedContainer> {
    const running = [...this.running].find(({ identity }) => identity.name === spec.identity.name);
    return (
      running ?? (this.ownStart ??= this.startContainer(spec).finally(() => (this.ownStart = undefined)))
    );
  }

  connect(port: number, signal: AbortSignal): Promise<Duplex> {
    return this.driver.connect(port, this.spec, signal);
  }

  async halt(): Promise<void> {
    this.isRunning = false;
    for (const container of this.running) container.signal("SIGKILL");
    await Promise.all([...this.running].map(({ exited }) => exited));
    await this.driver.shutDown();
  }

  async destroy(): Promise<void> {
    await this.halt();
    await rm(join(this.directory, RECORD), { force: true });
    await rm(this.directory, { recursive: true, force: true });
  }

  private async discard(directory: string): Promise<void> {
    await this.driver.container(directory).cleanUp(false);
    await rm(directory, { recursive: true, force: true });
  }

  private async open(directory: string): Promise<SupervisedContainer> {
    const container = await SupervisedContainer.open(
      directory,
      this.driver.container(directory),
      this.options,
    );
    this.running.add(container);
    void container.exited.then(() => this.running.delete(container));
    return container;
  }
}

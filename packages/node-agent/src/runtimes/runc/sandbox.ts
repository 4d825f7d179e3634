import { existsSync, statSync } from "node:fs";
import { mkdir, rm, rmdir } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Duplex } from "node:stream";
import { runTool, STANDARD_PATH } from "../../host/programs";
import { connectTo } from "../../host/sockets";
import type { ContainerSpec, SandboxSpec } from "../runtime";
import type { SandboxDriver, SupervisedSandbox } from "../supervised/sandbox";
import BOOT from "./boot.sh";
import type { Placement } from "./config";
import { connectInNamespace } from "./connect";
import { RuncContainer } from "./container";
import type { RuncHost } from "./host";

/** Process 1 of a pod whose containers share their processes. By ignoring SIGCHLD it collects their orphans. */
const POD_INIT: ContainerSpec = {
  // No container of a pod can have this name.
  identity: { name: "POD", attempt: 0, crashes: 0, image: "", imageId: "", stopSignal: "SIGCONT" },
  root: { kind: "host" },
  command: ["env", "--ignore-signal=CHLD", "sleep", "infinity"],
  env: { PATH: STANDARD_PATH },
  workingDirectory: "/",
  user: { uid: 65534, gid: 65534, groups: [] },
  mounts: [],
  stdin: false,
  stdinOnce: false,
  tty: false,
  resources: { cpuRequestMillis: 0, oomScoreAdjustment: -998 },
  confinement: {
    privileged: false,
    capabilities: { add: [], drop: ["ALL"] },
    readOnlyRoot: true,
    noNewPrivileges: true,
    seccomp: "default",
  },
};

/**
 * A sandbox is a cgroup, and namespaces pinned to files, so it needs no process. Its scripts hold a lock on
 * their directory, by which a later agent waits for them.
 */
export class RuncSandbox implements SandboxDriver {
  private readonly uid: string;
  private readonly run: string;

  constructor(
    private readonly directory: string,
    private readonly host: RuncHost,
  ) {
    this.uid = basename(directory);
    this.run = join(directory, "run");
  }

  async boot(spec: SandboxSpec): Promise<void> {
    await Promise.all([mkdir(this.run), this.host.cgroups.createPod(spec)]);
    const pins = [
      ...(this.networkNamespace(spec) ? ["--net=run/net"] : []),
      ...(spec.hostIpc ? [] : ["--ipc=run/ipc"]),
    ];
    await runTool(["flock", this.directory, "sh", "-c", BOOT, "boot", ...pins], { cwd: this.directory });
  }

  isBooted(): boolean {
    return existsSync(join(this.run, "booted"));
  }

  async shutDown(): Promise<void> {
    if (!this.isBooted() && existsSync(this.run)) await this.awaitLaunch(this.directory);
    await rm(join(this.run, "booted"), { force: true });
    await this.host.cgroups.removePod(this.uid);
    if (!existsSync(this.run)) return;
    if (statSync(this.run).dev !== statSync(this.directory).dev)
      await runTool(["umount", "--lazy", this.run]);
    // This also drops the copies of the mounts in other mount namespaces.
    await rmdir(this.run);
  }

  async launch(directory: string, spec: ContainerSpec, sandbox: SupervisedSandbox): Promise<void> {
    await this.container(directory).launch(spec, {
      sandbox: sandbox.spec,
      sharedMemory: sandbox.spec.hostIpc ? "/dev/shm" : join(this.run, "shm"),
      namespaces: [...this.namespaces(sandbox.spec, spec), ...(await this.processNamespace(sandbox, spec))],
    });
  }

  async awaitLaunch(directory: string): Promise<void> {
    await runTool(["flock", directory, "true"]);
  }

  container(directory: string): RuncContainer {
    return new RuncContainer(directory, { uid: this.uid, run: this.run }, this.host);
  }

  connect(port: number, spec: SandboxSpec, signal: AbortSignal): Promise<Duplex> {
    const namespace = this.networkNamespace(spec);
    return namespace ? connectInNamespace(namespace, port, signal) : connectTo("127.0.0.1", port, signal);
  }

  networkNamespace({ network }: SandboxSpec): string | undefined {
    return network.kind === "host" ? undefined : join(this.run, "net");
  }

  private namespaces(sandbox: SandboxSpec, { confinement }: ContainerSpec): Placement["namespaces"] {
    const network = this.networkNamespace(sandbox);
    return [
      { type: "mount" },
      { type: "uts" },
      ...(network ? [{ type: "network", path: network }] : []),
      ...(sandbox.hostIpc ? [] : [{ type: "ipc", path: join(this.run, "ipc") }]),
      ...(this.host.cgroups.isV2 && !confinement.privileged ? [{ type: "cgroup" }] : []),
    ];
  }

  private async processNamespace(
    sandbox: SupervisedSandbox,
    spec: ContainerSpec,
  ): Promise<Placement["namespaces"]> {
    const scope = sandbox.spec.processNamespace;
    if (scope === "host") return [];
    if (scope === "container" || spec === POD_INIT) return [{ type: "pid" }];
    const { pid, exit } = await sandbox.ensureOwnContainer(POD_INIT);
    if (exit) throw new Error(`the pod's first process failed: ${exit.message ?? exit.reason}`);
    return [{ type: "pid", path: `/proc/${pid}/ns/pid` }];
  }
}

// What the agent asks of a host. It is cut for zones, the stricter case: a sandbox's brand, caps, network and
// mounts are fixed before it boots, and containers start inside it. Both outlive the agent, which may die
// at any point of any call.
import type { Duplex, Readable, Writable } from "node:stream";
import type { Pod, ZoneCaps } from "@reddwarf/core";
import type { Logger } from "@reddwarf/daemon";

import type { Links } from "../network/links";
import type { ZoneFlags } from "./zones/flags";

export type Feature =
  /** Containers are real processes, so they have logs, exit by themselves, and can be probed. */
  | "processes"
  /** CPU, memory and process limits are enforced. */
  | "limits"
  /** A container runs as the user that it asks for. */
  | "users"
  /** A container has a root file system of its own, with mounts. */
  | "isolation"
  /** Containers are kept from each other too, each under its own limits, and `Confinement` and sysctls hold. */
  | "confinement"
  /** A sandbox can have a network stack of its own. */
  | "network"
  /** A container can have a terminal. An `exec` always can. */
  | "terminal";

/** Without flags, as at `reddwarf down`, a runtime is only asked for what it has made. */
export interface RuntimeOptions extends ZoneFlags {
  /** The runtime's alone. Its path also tells whose the host's resources are. */
  readonly directory: string;
  readonly logger: Logger;
  /** Lets go of the containers, which run on. */
  readonly signal: AbortSignal;
}

export interface Runtime {
  readonly name: string;
  readonly version: string;
  readonly features: ReadonlySet<Feature>;
  readonly brands: readonly string[] | "any";
  /** How to get a brand that it lacks. */
  readonly brandAdvice?: string;
  /** For a runtime that joins its sandboxes to the network itself. */
  readonly links?: Links;
  /** Where it wants pods' volumes to be kept. */
  readonly volumeDirectory?: string;
  /** The ZFS dataset below which persistent volumes get their own. */
  readonly volumesDataset?: string;

  /** Where brands differ in it, the operating system whose images a brand runs. */
  systemOf?(brand: string): string;
  /** Why it can't run a pod, for causes that no feature stands for. */
  refusalOf?(pod: Pod, brand: string): string | undefined;
  /** Finds what earlier agents left, and removes what they left half made. Call it once, first. */
  recover(): Promise<Sandbox[]>;
  /** Removes the copies of images that it keeps outside its directory. No sandbox may be left. */
  removeImages?(): Promise<void>;
  /** Leaves nothing behind if it fails. */
  createSandbox(spec: SandboxSpec): Promise<Sandbox>;
}

export interface SandboxSpec {
  /** The pod's. */
  readonly uid: string;
  readonly namespace: string;
  readonly name: string;
  readonly hostname: string;
  readonly brand: string;
  readonly caps: ZoneCaps;
  /** A hard cap on reserved memory, for a host on which that of `caps` is soft. */
  readonly swapBytes?: number;
  /** Its weight when pods compete for CPU. */
  readonly cpuRequestMillis: number;
  readonly processesMax: number;
  readonly network: SandboxNetwork;
  /** The host paths that its containers may mount, whole or in part. */
  readonly mounts: readonly { readonly source: string; readonly readOnly: boolean }[];
  readonly processNamespace: "container" | "pod" | "host";
  readonly hostIpc: boolean;
  readonly sysctls: Readonly<Record<string, string>>;
}

export type SandboxNetwork =
  | { readonly kind: "host" }
  | { readonly kind: "loopback" }
  | {
      readonly kind: "link";
      /** The host's name for the link. */
      readonly link: string;
      readonly address: string;
      readonly prefixLength: number;
      readonly gateway: string;
    };

export interface Sandbox {
  readonly spec: SandboxSpec;
  /** False after `halt`, and after the host has restarted. */
  readonly isRunning: boolean;
  /** Those that `recover` found in it, running or not. */
  readonly recovered: readonly RuntimeContainer[];
  /** On Linux, the file of its own network namespace. */
  readonly networkNamespace?: string;
  /** A command that can't be started gives a container that has exited with the reason StartError. */
  startContainer(spec: ContainerSpec): Promise<RuntimeContainer>;
  /** Connects to a TCP port on the sandbox's loopback. */
  connect(port: number, signal: AbortSignal): Promise<Duplex>;
  /** Kills what runs, and frees all but logs and exits. Safe to repeat. */
  halt(): Promise<void>;
  /** Halts, and leaves nothing. Safe to repeat. */
  destroy(): Promise<void>;
}

/** What the agent wants to be told again when it recovers a container. */
export interface ContainerIdentity {
  readonly name: string;
  /** Counts from 0: the restart count. */
  readonly attempt: number;
  /** How many short runs in a row came before this one. */
  readonly crashes: number;
  readonly image: string;
  readonly imageId: string;
  readonly stopSignal: string;
}

export interface ContainerSpec {
  readonly identity: ContainerIdentity;
  readonly root: RootFileSystem;
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly workingDirectory: string;
  readonly user: User;
  readonly mounts: readonly Mount[];
  readonly stdin: boolean;
  /** Its input ends when the first client that attached leaves. */
  readonly stdinOnce: boolean;
  readonly tty: boolean;
  readonly resources: ContainerResources;
  readonly confinement: Confinement;
  /** What the container writes to this file becomes the message of its exit. */
  readonly terminationMessagePath?: string;
  /** For a runtime without processes. Without it, the container lasts until it is signalled. */
  readonly simulatedEnd?: SimulatedEnd;
}

export interface SimulatedEnd {
  readonly afterMs: number;
  readonly code: number;
}

export type RootFileSystem =
  /** The host's /usr, read-only, under a private root. */
  | { readonly kind: "host" }
  | {
      readonly kind: "image";
      /** As images name it: `linux`, `illumos`. */
      readonly os?: string;
      /** Read-only directories in the format of overlayfs, the lowest first. */
      readonly layers: readonly string[];
      /** For a runtime that can't stack layers: makes a directory with the image's files. */
      readonly copyTo: (directory: string) => Promise<void>;
    };

export interface User {
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

export interface Mount {
  /** One of the sandbox's mounts, or a path below one. */
  readonly source: string;
  readonly target: string;
  readonly readOnly: boolean;
}

export interface ContainerResources {
  readonly cpuRequestMillis: number;
  readonly cpuLimitMillis?: number;
  readonly memoryLimitBytes?: number;
  /** From -1000 to 1000: the higher, the sooner it is killed when the host runs out of memory. */
  readonly oomScoreAdjustment: number;
}

export interface Confinement {
  readonly privileged: boolean;
  /** Changes to the runtime's usual set, such as `NET_ADMIN` or `ALL`. */
  readonly capabilities: { readonly add: readonly string[]; readonly drop: readonly string[] };
  readonly readOnlyRoot: boolean;
  readonly noNewPrivileges: boolean;
  readonly seccomp: "unconfined" | "default" | { readonly file: string };
}

export interface Exit {
  /** 128 plus its number after death by a signal. */
  readonly code: number;
  readonly reason: "Completed" | "Error" | "OOMKilled" | "StartError" | "ContainerStatusUnknown";
  readonly message?: string;
  readonly finishedAtMs: number;
}

/** One run of a container. */
export interface RuntimeContainer {
  readonly id: string;
  readonly identity: ContainerIdentity;
  readonly startedAtMs: number;
  /** Undefined while it runs. */
  readonly exit: Exit | undefined;
  /** Never rejects. */
  readonly exited: Promise<Exit>;
  /** A file in the CRI's log format. When it is full, an empty one takes its place. */
  readonly logPath: string | undefined;
  /** Sends a signal such as `SIGTERM` to its first process, if that still runs. */
  signal(name: string): void;
  /** Runs a further process in it, with its user, environment and directory. */
  exec(request: ExecRequest): Promise<ExecSession>;
  /** For a container with `stdin`. Destroy it when done. With `isLast`, the container's input ends with it. */
  openInput?(options: { isLast: boolean }): Writable;
  /** For a container with a terminal. */
  resize?(size: TerminalSize): void;
  usage?(): Promise<Usage | undefined>;
  /** Removes the log and the files of a container that has exited. */
  remove(): Promise<void>;
}

export interface Usage {
  /** In all, since it started. */
  readonly cpuNanos: number;
  readonly memoryBytes: number;
}

export interface TerminalSize {
  readonly columns: number;
  readonly rows: number;
}

export interface ExecRequest {
  readonly command: readonly string[];
  /** With a terminal, all output comes on `stdout`. */
  readonly terminal?: TerminalSize;
}

export interface ExecSession {
  /** End it if there is no input. */
  readonly stdin: Writable;
  /** Read both, or the process stalls. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The exit code, once all output is read. Never rejects. */
  readonly exited: Promise<number>;
  resize(size: TerminalSize): void;
  kill(): void;
}

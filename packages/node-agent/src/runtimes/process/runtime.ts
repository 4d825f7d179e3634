import { existsSync, mkdirSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { DEFAULT_BRAND, REDDWARF_VERSION } from "@reddwarf/core";
import { findTool, isExecutable } from "../../host/programs";
import { readRecord } from "../../host/records";
import { sendSignal } from "../../host/signals";
import { connectTo } from "../../host/sockets";
import { LOG_BYTES_MAX } from "../../logs/format";
import type { ContainerSpec, Feature, Runtime, RuntimeOptions } from "../runtime";
import { type ContainerDriver, readNumber } from "../supervised/container";
import { startSession } from "../supervised/exec-session";
import { openFifoInput } from "../supervised/input";
import { openSandboxes, type SandboxDriver } from "../supervised/sandbox";
import { installSupervisor, startSupervisor } from "../supervised/start-supervisor";
import type { Launch } from "../supervised/supervisor";
import { terminalResizer, withTerminal } from "./terminal";
import { processGroupUsage } from "./usage";

interface StoredLaunch extends Launch {
  /** Where the image's files are. */
  readonly root?: string;
}

/** Runs each container as a plain process group of the agent's user, on the host's files and network. */
export async function openProcess(options: RuntimeOptions): Promise<Runtime> {
  const supervisor = await installSupervisor(options.directory);
  const sandboxes = await openSandboxes(options, (directory) => sandboxDriver(directory, supervisor));
  return {
    name: "process",
    version: REDDWARF_VERSION,
    features: new Set<Feature>(findTool("script") ? ["processes", "terminal"] : ["processes"]),
    brands: [DEFAULT_BRAND, "lx"],

    ...sandboxes,
  };
}

function sandboxDriver(directory: string, supervisor: string): SandboxDriver {
  const marker = join(directory, "booted");
  return {
    boot: () => writeFile(marker, ""),
    isBooted: () => existsSync(marker),
    shutDown: () => rm(marker, { force: true }),
    async launch(container, spec) {
      if (spec.root.kind === "image") await spec.root.copyTo(join(container, "root"));
      await startSupervisor(supervisor, container, launchOf(spec, container));
    },
    // A supervisor that is still starting fails when it finds its directory gone.
    awaitLaunch: () => Promise.resolve(),
    container: containerDriver,
    connect: (port, _spec, signal) => connectTo("127.0.0.1", port, signal),
  };
}

function launchOf(spec: ContainerSpec, directory: string): StoredLaunch {
  const root = spec.root.kind === "image" ? join(directory, "root") : undefined;
  const home = join(directory, "home");
  const isHostPath = !root && spec.workingDirectory !== "/";
  const cwd = isHostPath ? spec.workingDirectory : join(root ?? home, spec.workingDirectory);
  for (const path of isHostPath ? [home] : [home, cwd]) mkdirSync(path, { recursive: true });
  if (!existsSync(cwd)) throw new Error(`this host has no directory ${cwd}`);
  const hostPath = spec.env.PATH ?? "";
  const imagePath = root ? hostPath.split(delimiter).map((each) => join(root, each)) : [];
  const env = {
    ...spec.env,
    PATH: [...imagePath, hostPath].join(delimiter),
    ...(spec.env.HOME === "/" && { HOME: home }),
  };
  const command = inImage(spec.command, root);
  const terminal = spec.tty && findTool("script") !== undefined;
  return {
    command: terminal ? withTerminal(command) : command,
    env: terminal ? { TERM: "xterm", ...env, SHELL: "/bin/sh" } : env,
    terminal,
    cwd,
    root,
    stdin: spec.stdin,
    logBytesMax: LOG_BYTES_MAX,
  };
}

/** Without root there is no chroot, so an absolute program is looked up in the image's files by hand. */
function inImage([program = "", ...args]: readonly string[], root: string | undefined): string[] {
  const own = root && program.startsWith("/") ? join(root, program) : undefined;
  return [own && isExecutable(own) ? own : program, ...args];
}

function containerDriver(directory: string): ContainerDriver {
  const kills = new Set<() => void>();
  return {
    lifeline: join(directory, "lifeline"),
    exec({ command, terminal }) {
      const { root, cwd, env } = readRecord(join(directory, "launch.json")) as StoredLaunch;
      const session = startSession({ command: inImage(command, root), terminal, cwd, env });
      const kill = () => session.kill();
      kills.add(kill);
      void session.exited.then(() => kills.delete(kill));
      return session;
    },
    openInput: ({ isLast }) => openFifoInput(directory, isLast),
    resize: terminalResizer(directory),
    usage: () => processGroupUsage(readNumber(join(directory, "pid"))),
    explain: (exit) => Promise.resolve(exit),
    cleanUp(wasWatched) {
      for (const kill of kills) kill();
      // Of a supervisor that died unseen, the pid may be anyone's by now.
      const wasCutOff = wasWatched && !existsSync(join(directory, "exit"));
      if (wasCutOff) sendSignal(-readNumber(join(directory, "pid")), "SIGKILL");
      return Promise.resolve();
    },
  };
}

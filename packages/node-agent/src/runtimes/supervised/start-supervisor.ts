import { spawn } from "node:child_process";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { writeFileAtomically } from "@reddwarf/daemon";
import { findTool, TOOL_ENVIRONMENT } from "../../host/programs";
import { writeRecord } from "../../host/records";
import { type Launch, supervise } from "./supervisor";

const SUPERVISOR_SOURCE = `(${String(supervise)})(require("fs"), require("child_process"), require("os"));\n`;
const SMALL_NODE = [process.execPath, "--max-semi-space-size=1", "--v8-pool-size=1"] as const;
/** On illumos, SMF stops a service by killing all in its process contract. */
const OWN_CONTRACT = ["ctrun", "-l", "none"] as const;

/** Writes the supervisor's program into a runtime's directory, and gives its path. */
export async function installSupervisor(directory: string): Promise<string> {
  const path = join(directory, "supervisor.cjs");
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await writeFileAtomically(path, SUPERVISOR_SOURCE);
  return path;
}

/** Resolves once the container in the directory `cwd` runs. */
export function startSupervisor(supervisor: string, cwd: string, launch: Launch): Promise<void> {
  writeRecord(join(cwd, "launch.json"), launch);
  const [program, ...flags] = findTool("ctrun") ? [...OWN_CONTRACT, ...SMALL_NODE] : SMALL_NODE;
  const child = spawn(program, [...flags, supervisor], {
    cwd,
    env: TOOL_ENVIRONMENT,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  return new Promise<void>((resolve, reject) => {
    child.on("error", reject).on("close", () => reject(new Error("the container's supervisor failed")));
    child.stdout.once("data", (answer: Buffer) => {
      const problem = answer.toString().trim();
      if (problem) reject(new Error(problem.replace(/^spawn (.*) ENOENT$/, "$1: executable file not found")));
      else resolve();
    });
  }).finally(() => {
    child.stdout.destroy();
    child.unref();
  });
}

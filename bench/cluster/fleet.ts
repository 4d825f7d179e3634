import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Bench, RUNNING } from "./bench";
import { RUN_KEY } from "./objects";

/** From the bundle, in bench/dist. */
const PROGRAM = join(__dirname, "../../apps/cli/dist/reddwarf.js");

/**
 * Runs `reddwarf simulate` for the time of `use`, and leaves its nodes for a larger fleet to take over. As a process
 * of its own, its work delays none of the timers here.
 */
export async function withFleet(bench: Bench, nodes: number, use: () => Promise<void>): Promise<void> {
  const { run, options } = bench;
  const flags = {
    kubeconfig: options.kubeconfig,
    nodes,
    name: run,
    "node-labels": `${RUN_KEY}=${run}`,
    "register-with-taints": `${RUN_KEY}=${run}:NoSchedule`,
  };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const fleet = spawn(process.execPath, [PROGRAM, "simulate", "--keep", ...args]);
  const ended = new Promise((resolve) => fleet.on("close", resolve));
  const failed = ended.then(() => Promise.reject(new Error("reddwarf simulate has ended")));
  const ready = new Promise<void>((resolve) => {
    for (const input of [fleet.stdout, fleet.stderr])
      createInterface({ input }).on("line", (line) =>
        line.includes("the fleet is ready") ? resolve() : console.error(line),
      );
  });
  const stop = () => fleet.kill("SIGKILL");
  bench.stopping.signal.addEventListener("abort", stop);
  try {
    await Promise.race([ready, failed]);
    await Promise.race([bench.tryNode(`${run}-${nodes - 1}`, RUNNING).then(use), failed]);
  } finally {
    bench.stopping.signal.removeEventListener("abort", stop);
    stop();
    await ended;
  }
}

import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { built, findProgram, freePort, Program, run, scratchDirectory } from "@reddwarf/testing";

export const reddwarf = (...args) => [...built("cli"), ...args];

/** A data directory, and the commands that a user would run on it. */
export async function aHost(directoryName = "data", program = built("cli")) {
  const reddwarf = (...args) => [...program, ...args];
  const scratch = scratchDirectory();
  const dataDir = join(scratch, directoryName);
  const port = await freePort();
  const upCommand = (...flags) =>
    reddwarf("up", "--data-dir", dataDir, "--port", String(port), "--pod-network", "loopback", ...flags);
  const kubectlCommand = (...args) => [
    findProgram("kubectl"),
    ...["--kubeconfig", join(dataDir, "kubeconfig"), "--cache-dir", join(scratch, "cache")],
    ...args,
  ];
  const down = () => run(reddwarf("down", "--data-dir", dataDir));
  return {
    dataDir,
    port,
    upCommand,
    kubectlCommand,
    down,
    async up(...flags) {
      const program = new Program(upCommand(...flags));
      await program.printed(/Ctrl-C/);
      return program;
    },
    async kubectl(...args) {
      const { code, stdout, stderr } = await run(kubectlCommand(...args));
      if (code !== 0) throw new Error(`kubectl ${args.join(" ")} failed: ${stderr}`);
      return stdout;
    },
    async remove() {
      await down();
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}

/** Everything that the private Redis has on disk, as one text. */
export function redisFilesOf(dataDir) {
  const directory = join(dataDir, "redis", "appendonlydir");
  return readdirSync(directory)
    .map((name) => readFileSync(join(directory, name), "latin1"))
    .join("");
}

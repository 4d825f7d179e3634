// Benchmarks of a whole control plane, Reddwarf's or any other, through its API. See docs/performance.md.
import { parseOptions, USAGE } from "./options";
import { compare } from "./report/compare";
import { runWorkloads } from "./run";

async function main(): Promise<void> {
  // pnpm runs a script in the repository's root, but the user's paths begin where they are.
  process.chdir(process.env.INIT_CWD ?? ".");
  const options = parseOptions(process.argv.slice(2));
  const [command, ours, theirs] = options.words;
  if (options.help) console.log(USAGE);
  else if (command !== "chart") await runWorkloads(options);
  else if (ours && theirs) console.log(compare(ours, theirs, options.out));
  else throw new Error("chart takes two files: Reddwarf's figures, and Kubernetes'");
}

main().catch((error: Error) => {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
});

// Never -C or -F, which would take other owners' rules and translations too.
import { CommandError, linesOf, run } from "./run";

/** As ipnat renders them, which is not as they were written. */
export async function rules(): Promise<string[]> {
  const lines = await linesOf(["ipnat", "-l"]);
  const end = lines.findIndex((line) => line.startsWith("List of active sessions"));
  return lines.slice(1, end < 0 ? undefined : end);
}

/** The same for one of our rules as it is written and as it is rendered. */
export function gistOf(rule: string): string {
  return rule
    .trim()
    .replace(/\s+/g, " ")
    .replace(/ 0\.0\.0\.0\//g, " 0/")
    .replace(" 0/0 ", " any ");
}

/** A rule that is there already is no failure, should `gistOf` not know how a release renders it. */
export async function add(added: readonly string[]): Promise<void> {
  const command = ["ipnat", "-f", "-"];
  const { stderr } = await run(command, { input: `${added.join("\n")}\n` });
  // It exits 0 when the kernel refuses a rule.
  const refusals = stderr
    .split("\n")
    .filter((line) => line.includes("ioctl(") && !line.includes("File exists"));
  if (refusals.length > 0) throw new CommandError(command, 0, refusals.join("\n"));
}

/** A rule that is not there is no failure. */
export async function remove(removed: readonly string[]): Promise<void> {
  await run(["ipnat", "-r", "-f", "-"], { input: `${removed.join("\n")}\n` });
}

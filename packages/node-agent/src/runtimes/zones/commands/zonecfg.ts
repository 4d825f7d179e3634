import { run } from "./run";

/** Runs a script from a file, the one form that stops at an error. What came before that may still be saved. */
export async function apply(name: string, scriptFile: string): Promise<void> {
  await run(["zonecfg", "-z", name, "-f", scriptFile]);
}

/** Leaves the files of an installed zone behind. */
export async function remove(name: string): Promise<void> {
  await run(["zonecfg", "-z", name, "delete", "-F"]);
}

export async function attr(name: string, attribute: string): Promise<string | undefined> {
  const { stdout } = await run(["zonecfg", "-z", name, `info attr name="${attribute}"`]);
  return /^\s*value: "?(.*?)"?$/m.exec(stdout)?.[1];
}

import { access } from "node:fs/promises";
import { resolve } from "node:path";
import { writeYaml } from "@reddwarf/apiserver/yaml";
import { definitionsOf, isKind } from "@reddwarf/client/kinds";
import { UserError } from "@reddwarf/daemon";

/** The same bytes on every run. */
export async function generateBundle(module: string | undefined, format: string): Promise<string> {
  try {
    const exported = module === undefined ? await import("@reddwarf/client/own-kinds") : await load(module);
    const kinds = Object.values(exported).flat().filter(isKind);
    if (kinds.length === 0) throw new Error("it exports no kind that defineKind made");
    const items = definitionsOf(kinds);
    if (format === "json") return `${JSON.stringify({ apiVersion: "v1", kind: "List", items })}\n`;
    return items.map((item) => `---\n${writeYaml(item)}`).join("");
  } catch (error) {
    throw new UserError([module, (error as Error).message].filter(Boolean).join(": "));
  }
}

async function load(module: string): Promise<Record<string, unknown>> {
  const path = resolve(module);
  await access(path);
  // Node 20 doesn't read TypeScript.
  const { createJiti } = await import("jiti/static");
  return createJiti(path, { fsCache: false, interopDefault: false }).import(path);
}

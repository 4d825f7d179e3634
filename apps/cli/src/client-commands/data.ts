import type { OutputFormat } from "./flags";
import { unicodeEscape, write } from "./terminal";

/** The controls that JSON leaves as they are. In YAML too they occur only between double quotes. */
const HIGH_CONTROLS = /[\x7f-\x9f]/g;

/** What `-o` asks for. */
export async function printData(value: unknown, format: OutputFormat): Promise<void> {
  const text =
    format === "json"
      ? `${JSON.stringify(value, undefined, 2)}\n`
      : (await import("@reddwarf/apiserver/yaml")).writeYaml(value);
  write(text.replace(HIGH_CONTROLS, unicodeEscape));
}

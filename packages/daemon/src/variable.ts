import { Option } from "commander";

/** An option that a variable or the settings file can give too. */
export class Flag extends Option {
  readonly variable = `REDDWARF_${this.name().toUpperCase().replaceAll("-", "_")}`;
}

/** Undefined for a word that means neither on nor off. */
export function parseSwitch(text: string): boolean | undefined {
  if (/^(0|false|no|off)$/i.test(text.trim())) return false;
  return /^(1|true|yes|on)$/i.test(text.trim()) ? true : undefined;
}

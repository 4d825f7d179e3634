import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type ClientConfig, KubeconfigError, loadKubeconfig } from "@reddwarf/client";
import {
  checkApiGroup,
  checkBrandList,
  DEFAULT_BRAND,
  parseBrandList,
  parseDurationMs,
} from "@reddwarf/core";
import { InvalidArgumentError, type Option } from "commander";
import { UserError } from "./user-error";
import { Flag, parseSwitch } from "./variable";

/** A flag that can also be given as `REDDWARF_<FLAG>`, or in the settings file. An empty variable counts as unset. */
export function flag(syntax: string, description: string): Option {
  const option = new Flag(syntax, description);
  const { variable } = option;
  const value = process.env[variable];
  if (option.required) option.argParser(notEmpty);
  if (value === undefined) return option.env(variable);
  if (option.required) return value === "" ? option : option.env(variable);

  // commander takes any value of a switch's variable, even "false", as turning it on.
  if (value.trim() === "" || parseSwitch(value) === false) return option;
  if (parseSwitch(value)) return option.env(variable);
  return option.env(variable).argParser(() => {
    throw new UserError(`${variable} must be true or false, but is ${JSON.stringify(value)}`);
  });
}

/** What an unset shell variable leaves would mean the current directory, or every address. */
function notEmpty(text: string): string {
  return text === "" ? refuseFlag("must not be empty") : text;
}

export function refuseFlag(problem: string): never {
  throw new InvalidArgumentError(`It ${problem}.`);
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) =>
    /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max
      ? Number(text)
      : refuseFlag(`must be a whole number from ${min} to ${max}`);
}

export const portNumber = wholeNumber(0, 65535);

export function durationMs(text: string): number {
  const parsed = parseDurationMs(text);
  return parsed ? parsed : refuseFlag("must be a duration above zero, such as 40s, 5m or 1h30m");
}

export function brandList(text: string): string[] {
  const problem = checkBrandList(text);
  if (problem) refuseFlag(`is no list of brands: ${problem}`);
  const brands = parseBrandList(text);
  return brands.length > 0 ? brands : refuseFlag("must name a brand");
}

export function defaultBrandFlag(): Option {
  return flag("--default-brand <brand>", "the brand of a pod that names none")
    .argParser((text) => {
      const [brand, ...others] = brandList(text);
      return others.length === 0 ? brand : refuseFlag("must name one brand");
    })
    .default(DEFAULT_BRAND);
}

/** Also takes OPERATOR_API_GROUP, as every operator on the SDK does. */
export function apiGroupFlag(): Option {
  const option = flag("--api-group <group>", "the API group of the custom kinds, in place of their own");
  if (process.env.OPERATOR_API_GROUP) option.env("OPERATOR_API_GROUP");
  return option.argParser((text) => {
    const problem = checkApiGroup(text);
    return problem ? refuseFlag(problem) : text;
  });
}

export function dataDirFlag(): Option {
  const standard = process.getuid?.() === 0 ? "/var/lib/reddwarf" : join(homedir(), ".reddwarf");
  return flag("--data-dir <directory>", "where state is kept").argParser(absolutePath).default(standard);
}

/** A shell leaves the tilde in `--data-dir=~/a`. */
function absolutePath(text: string): string {
  return resolve(notEmpty(text).replace(/^~(?=\/|$)/, homedir));
}

export function kubeconfigFlag(): Option {
  return flag("--kubeconfig <file>", "how to reach the API server").makeOptionMandatory();
}

export function readKubeconfigFlag(path: string): Promise<ClientConfig> {
  return loadKubeconfig(path).catch((error: unknown) => {
    throw error instanceof KubeconfigError ? new UserError(error.message) : error;
  });
}

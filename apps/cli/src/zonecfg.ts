import {
  isJsonObject,
  type Pod,
  StatusError,
  zonecfgScript,
  ZonecfgValueError,
  zoneConfigOf,
} from "@reddwarf/core";
import { causeOf, Command, defaultBrandFlag, UserError } from "@reddwarf/daemon";
import { podMaxPidsFlag, zonepathPrefixFlag } from "@reddwarf/node-agent/command";
import { readInput } from "./read-input";

interface ZonecfgFlags {
  readonly filename: string;
  readonly defaultBrand: string;
  readonly zonepathPrefix: string;
  readonly podMaxPids: number;
}

export function zonecfgCommand(): Command {
  return new Command("zonecfg")
    .description("Print the zonecfg script that a pod would get")
    .requiredOption("-f, --filename <file>", "the pod, as YAML or JSON; - for standard input")
    .addOption(defaultBrandFlag())
    .addOption(zonepathPrefixFlag())
    .addOption(podMaxPidsFlag())
    .action(printScript);
}

async function printScript({ filename, ...defaults }: ZonecfgFlags): Promise<void> {
  const { DecodeError } = await import("@reddwarf/apiserver/yaml");
  try {
    const pod = await onlyPodIn(await readInput(filename));
    process.stdout.write(zonecfgScript(zoneConfigOf(pod, defaults)));
  } catch (error) {
    const isAboutFile =
      (error instanceof Error && "syscall" in error) ||
      error instanceof UserError ||
      error instanceof DecodeError ||
      error instanceof StatusError ||
      error instanceof ZonecfgValueError;
    throw isAboutFile ? new UserError(`${filename}: ${causeOf(error)}`) : error;
  }
}

async function onlyPodIn(file: Buffer): Promise<Pod> {
  const { readYamlDocuments } = await import("@reddwarf/apiserver/yaml");
  const { readPodManifest } = await import("@reddwarf/apiserver/pod-manifest");
  const pods = readYamlDocuments(file).filter(({ value }) => isJsonObject(value) && value.kind === "Pod");
  const [document] = pods;
  if (!document || pods.length > 1) {
    throw new UserError(`it must hold one document with "kind: Pod", but holds ${pods.length}`);
  }
  const { object, unknownFields } = readPodManifest(document.value);
  // A misspelt limit would otherwise pass as no cap.
  for (const path of unknownFields) console.error(`warning: unknown field ${JSON.stringify(path)}`);
  for (const path of document.duplicateFields)
    console.error(`warning: duplicate field ${JSON.stringify(path)}`);
  return object;
}

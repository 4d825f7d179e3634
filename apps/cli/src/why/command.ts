import { apiGroupFlag, type Command, defaultBrandFlag, flag } from "@reddwarf/daemon";
import {
  clientCommand,
  type ClientFlags,
  namespaceFlag,
  outputFlag,
  type OutputFormat,
} from "../client-commands/flags";

export interface WhyFlags extends ClientFlags {
  readonly filename?: readonly string[];
  readonly output?: OutputFormat;
  readonly all?: boolean;
  readonly config?: string;
  readonly schedulerName?: string;
  readonly defaultBrand: string;
  readonly apiGroup?: string;
}

export const EXIT = { fits: 0, waits: 1, trouble: 2 } as const;

export function whyCommand(): Command {
  return clientCommand("why", "Explain where a pod can go, or what would let it fit")
    .argument("[pod]", "the name of a pod")
    .option(
      "-f, --filename <file>",
      "pods and workloads that are not applied yet; - for standard input",
      (file, earlier: string[] | undefined) => [...(earlier ?? []), file],
    )
    .addOption(namespaceFlag())
    .addOption(outputFlag())
    .option("--all", "show every node by itself")
    .addOption(flag("--config <file>", "the scheduler's KubeSchedulerConfiguration"))
    .addOption(flag("--scheduler-name <name>", "the scheduler's name, if not default-scheduler"))
    .addOption(defaultBrandFlag())
    .addOption(apiGroupFlag())
    .addHelpText(
      "after",
      "\nIt changes nothing. It exits with 0 if all pods fit, 1 if one must wait, and 2 on an error.",
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.trouble))
    .action(async (pod: string | undefined, flags: WhyFlags) => {
      process.exitCode = await (await import("./why")).why(pod, flags);
    });
}

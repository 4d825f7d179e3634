import { DEFAULT_BRAND } from "@reddwarf/core";
import type { Feature, Runtime, RuntimeOptions } from "../runtime";
import { openSandboxes } from "../supervised/sandbox";
import { inspectHost } from "./host";
import { RuncSandbox } from "./sandbox";

/** Linux containers. runc makes each one, and a conmon holds its terminal, its log and its exit code. */
export async function openRunc(options: RuntimeOptions): Promise<Runtime> {
  const host = await inspectHost(options.directory);
  return {
    name: "runc",
    version: host.runcVersion,
    features: new Set<Feature>([
      "processes",
      "limits",
      "users",
      "isolation",
      "confinement",
      "network",
      "terminal",
    ]),
    brands: [DEFAULT_BRAND, "lx"],

    ...(await openSandboxes(options, (directory) => new RuncSandbox(directory, host))),
  };
}

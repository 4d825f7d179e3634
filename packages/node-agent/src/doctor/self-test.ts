// Runs the runtime contract on this host. A runtime owns only what it made from its own directory, and the
// sandboxes here have no link, so a cluster's pods and the host's network are out of its reach.
import { mkdir, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DEFAULT_BRAND } from "@reddwarf/core";
import { createLogger, UserError } from "@reddwarf/daemon";
import type { AgentFlags } from "../flags";
import { claimAgentDirectory } from "../host/directory";
import { findTool } from "../host/programs";
import { automaticRuntime, RUNTIMES } from "../runtimes/registry";
import { Bench, type BenchOptions } from "./contract/bench";
import type { Check } from "./contract/check";
import { checksFor } from "./contract/checks";
import { nearestExisting } from "./data-directory";
import { type Finding, messageOf, ok, problem, skipped } from "./finding";
import { zonesGround } from "./zones-ground";

/** A zone with SMF can take minutes over its first boot. */
const CHECK_MS_MAX = 600_000;

type Setting = Omit<BenchOptions, "brand">;

/** Yields a finding for each check. The signal ends it early, and it still cleans up. */
export async function* selfTest(
  dataDir: string,
  flags: AgentFlags,
  signal: AbortSignal,
): AsyncGenerator<Finding> {
  const name = flags.runtime === "auto" ? automaticRuntime() : flags.runtime;
  // Always the same place, so that one run removes what a killed one left.
  const home = join(dataDir, "self-test");
  const existing = nearestExisting(dataDir);
  const { path, release } = await claimAgentDirectory(home).catch((error: unknown) => {
    throw error instanceof UserError ? new UserError(`another self-test is running in ${home}`) : error;
  });
  const logger = createLogger("error");
  const ground = name === "zones" ? zonesGround(path, flags) : undefined;
  const setting: Setting = {
    open: (signal) =>
      RUNTIMES[name]({ ...flags, ...ground?.flags, directory: join(path, name), logger, signal }),
    scratch: join(path, "files"),
    signal,
  };
  try {
    await ground?.create();
    await mkdir(setting.scratch, { recursive: true });
    yield* runChecks(setting, flags);
  } finally {
    // If this fails the files stay: they may have mounts below them, and the next run needs them.
    await Bench.clear(setting.open)
      .then(() => ground?.remove())
      .catch((error: unknown) => {
        throw new UserError(
          `could not clean up, which the next self-test will try again: ${messageOf(error)}`,
        );
      });
    await rm(home, { recursive: true });
    release();
    await removeEmpty(dataDir, existing);
  }
}

async function* runChecks(setting: Setting, { supportedBrands }: AgentFlags): AsyncGenerator<Finding> {
  const runtime = await Bench.clear(setting.open);
  // Only where brands differ is each worth a run.
  const ownBrands =
    runtime.systemOf && runtime.brands !== "any" ? (supportedBrands ?? runtime.brands) : undefined;
  for (const brand of ownBrands ?? [DEFAULT_BRAND]) {
    if (brand === "bhyve") {
      yield skipped(`${runtime.name} (${brand}): a virtual machine has no containers to check`);
      continue;
    }
    for (const check of checksFor(runtime)) {
      const finding = await runCheck(check, { ...setting, brand });
      if (setting.signal.aborted) return;
      yield { ...finding, text: `${runtime.name}${ownBrands ? ` (${brand})` : ""} ${finding.text}` };
    }
  }
}

async function runCheck(check: Check, options: BenchOptions): Promise<Finding> {
  if (check.programs && !check.programs.some(findTool))
    return skipped(`${check.title}: the check needs ${check.programs.join(" or ")}`);
  const timeout = AbortSignal.timeout(CHECK_MS_MAX);
  try {
    await Bench.run(check, { ...options, signal: AbortSignal.any([options.signal, timeout]) });
    return ok(check.title);
  } catch (error) {
    return problem(check.title, timeout.aborted ? `Not done in ${CHECK_MS_MAX / 1000} s.` : messageOf(error));
  }
}

/** Removes a directory and its parents up to one that was there before, unless they have come into use. */
async function removeEmpty(directory: string, kept: string): Promise<void> {
  for (let path = directory; path !== kept; path = dirname(path)) await rmdir(path).catch(() => undefined);
}

import { constants } from "node:os";
import { UserError } from "@reddwarf/daemon";
import { examineDataDirectory, examineNode } from "@reddwarf/node-agent/doctor";
import type { DoctorFlags } from "./command";
import { examineControlPlane, examineKubectl, examineNodeJs } from "./control-plane";
import { Report } from "./report";

export async function doctor(flags: DoctorFlags): Promise<void> {
  if (flags.selfTest && !flags.agent) throw new UserError("--self-test runs pods, so leave out --no-agent");
  const report = new Report(process.stdout);
  report.add(examineNodeJs(process.versions.node), ...examineDataDirectory(flags.dataDir));
  // The self-test needs no control plane, and may run beside one.
  if (!flags.selfTest) report.add(...(await examineControlPlane(flags)), await examineKubectl());
  if (flags.agent) report.add(...(await examineNode(flags.dataDir, flags)));
  const signal = flags.selfTest && !report.hasProblems ? await runSelfTest(flags, report) : undefined;
  if (signal) {
    process.exitCode = 128 + constants.signals[signal];
    return;
  }
  report.sumUp(flags.selfTest ? "No check has failed." : "This host is ready for reddwarf up.");
  if (report.hasProblems) process.exitCode = 1;
}

/** Resolves with the signal that cut it short, if one did. */
async function runSelfTest(flags: DoctorFlags, report: Report): Promise<NodeJS.Signals | undefined> {
  const stopping = new AbortController();
  const stop = (signal: NodeJS.Signals) => {
    if (!stopping.signal.aborted && signal !== "SIGPIPE") console.error("Cleaning up.");
    stopping.abort(signal);
  };
  process.on("SIGINT", stop).on("SIGTERM", stop).on("SIGHUP", stop);
  // A reader that has gone, as `head` does, must not end this process before it has cleaned up.
  process.stdout.on("error", () => stop("SIGPIPE"));
  const { selfTest } = await import("@reddwarf/node-agent/self-test");
  for await (const finding of selfTest(flags.dataDir, flags, stopping.signal)) report.add(finding);
  return stopping.signal.reason as NodeJS.Signals | undefined;
}

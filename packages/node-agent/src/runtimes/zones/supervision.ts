// A container's supervisor is in the global zone, out of the container's reach. Its child stands in for the container.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pause } from "@reddwarf/client";
import { watchLifeline } from "../../host/lifeline";
import { TOOL_ENVIRONMENT } from "../../host/programs";
import { sendSignal } from "../../host/signals";
import { LOG_BYTES_MAX } from "../../logs/format";
import { isStartSettled, readNumber } from "../supervised/container";
import { startSupervisor } from "../supervised/start-supervisor";
import type { Launch } from "../supervised/supervisor";
import type { ZonesHost } from "./host";

export const START_MS_MAX = 60_000;
const POLL_MS = 50;

export function supervise(
  directory: string,
  launch: Pick<Launch, "command" | "stdin" | "relay">,
  host: ZonesHost,
): Promise<void> {
  const rest = { env: TOOL_ENVIRONMENT, cwd: "/", terminal: false, logBytesMax: LOG_BYTES_MAX };
  return startSupervisor(host.supervisor, directory, { ...launch, ...rest });
}

/** Waits for a start that an earlier agent began. Its supervisor gives up by itself in the end. */
export async function awaitStart(directory: string, signal: AbortSignal): Promise<void> {
  const supervisor = { isGone: false };
  const gone = watchLifeline(join(directory, "lifeline"), signal)?.then(() => (supervisor.isGone = true));
  while (gone && !supervisor.isGone && !isStartSettled(directory) && !signal.aborted)
    await pause(POLL_MS, signal);
}

/** Only for as long as its supervisor has not collected it is the pid sure to be the stand-in's. */
export function killStandIn(directory: string): void {
  if (!existsSync(join(directory, "exit"))) sendSignal(-readNumber(join(directory, "pid")), "SIGKILL");
}

import { type Container, controllerOf, Jobs, parseDurationMs, type Pod } from "@reddwarf/core";
import type { SimulatedEnd } from "../runtimes/runtime";
import { WaitingError } from "./state";

const RUN_TIME = "reddwarf.io/simulated-run-time";
const EXIT_CODE = "reddwarf.io/simulated-exit-code";
/** A timer can't wait much longer. */
const RUN_MS_MAX = 24 * 86_400_000;

/** When and how a container that runs nothing ends by itself, if it does. */
export function simulatedEndOf(pod: Pod, container: Container): SimulatedEnd | undefined {
  if (!pod.spec.containers.some(({ name }) => name === container.name)) return undefined;
  const { [RUN_TIME]: time, [EXIT_CODE]: code } = pod.metadata.annotations ?? {};
  if (time === "forever" || (time === undefined && code === undefined && !isAwaited(pod))) return undefined;
  const afterMs = parseDurationMs(time ?? "1s") ?? Infinity;
  if (afterMs > RUN_MS_MAX) refuse(RUN_TIME, 'a duration up to 24d, such as 5s, or "forever"');
  if (code !== undefined && !(/^\d+$/.test(code) && Number(code) <= 255)) refuse(EXIT_CODE, "from 0 to 255");
  return { afterMs, code: Number(code ?? 0) };
}

/** Whether something waits for it to end. */
function isAwaited(pod: Pod): boolean {
  const isHook = pod.metadata.annotations?.["helm.sh/hook"] !== undefined;
  return pod.spec.restartPolicy !== "Always" && (isHook || controllerOf(pod)?.kind === Jobs.kind);
}

function refuse(annotation: string, rule: string): never {
  throw new WaitingError("CreateContainerConfigError", `the annotation ${annotation} must be ${rule}`);
}

import type { ControllerContext } from "@reddwarf/client";
import type { DaemonContext } from "./daemon";

/** For a ControllerContext. */
export function measureQueues({ metrics, signal }: DaemonContext): Pick<ControllerContext, "onQueue"> {
  return {
    onQueue(controller, queue) {
      // What a former leader left in its queue waits for nobody.
      const depth = () => (signal.aborted ? 0 : queue.length);
      metrics.gauge("reddwarf_workqueue_depth", "Keys that wait to be reconciled.", depth, { controller });
      const [name, help] = [
        "reddwarf_workqueue_retries_total",
        "Reconciles that failed, and are tried again.",
      ];
      metrics.series({ type: "Counter", name, help, read: () => queue.retries }, { controller });
    },
  };
}

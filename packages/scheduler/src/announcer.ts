import { type ControllerContext, pause } from "@reddwarf/client";
import { type ApiObject, keyOf, Pods } from "@reddwarf/core";

const TICK_MS = 100;
const PER_QUIET_TICK = 50;
const PER_BUSY_TICK = 1;
const BACKLOG_MAX = 1000;

/**
 * Writes the "Scheduled" Events. Each costs the server as much as the binding did, so they trickle while
 * pods are being bound and catch up afterwards. A burst larger than the backlog keeps its latest.
 */
export class Announcer {
  private readonly backlog: { pod: ApiObject; nodeName: string }[] = [];
  private isBusy = false;

  constructor(private readonly context: Pick<ControllerContext, "events" | "signal">) {}

  announce({ metadata }: ApiObject, nodeName: string): void {
    this.isBusy = true;
    const length = this.backlog.push({ pod: { metadata }, nodeName });
    if (length > BACKLOG_MAX) this.backlog.shift();
    if (length === 1) void this.drain();
  }

  private async drain(): Promise<void> {
    const { events, signal } = this.context;
    while (this.backlog.length > 0 && !signal.aborted) {
      await pause(TICK_MS, signal);
      for (const { pod, nodeName } of this.backlog.splice(0, this.isBusy ? PER_BUSY_TICK : PER_QUIET_TICK)) {
        const message = `Successfully assigned ${keyOf(pod.metadata)} to ${nodeName}`;
        events.record<ApiObject>(Pods, pod, { type: "Normal", reason: "Scheduled", message });
      }
      this.isBusy = false;
    }
  }
}

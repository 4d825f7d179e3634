import { type ControllerContext, pause } from "@reddwarf/client";
import { type Ipv4Range, Nodes, podRangeOf } from "@reddwarf/core";

/** A controller that runs gives a new node its range well within this. */
const PATIENCE_MS = 2000;

/** The range that the controller has given this node. */
export class NodeRange {
  current: Ipv4Range | undefined;
  /** Resolves once there is one, or it is overdue. */
  readonly awaited: Promise<void>;

  constructor(nodeName: string, { watchSet, signal }: ControllerContext, onChange: () => void) {
    const watch = watchSet.watch(Nodes, { fieldSelector: `metadata.name=${nodeName}` });
    this.awaited = new Promise((resolve) => {
      watch.subscribe(({ object }) => {
        const range = podRangeOf(object);
        if (range?.toString() === this.current?.toString()) return;
        this.current = range;
        resolve();
        onChange();
      });
      void watch.synced.then(() => pause(PATIENCE_MS, signal)).then(resolve);
    });
  }
}

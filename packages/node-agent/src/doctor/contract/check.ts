import type { Feature } from "../../runtimes/runtime";
import type { Bench } from "./bench";

/** One promise that a runtime makes. `run` throws if it is broken. */
export interface Check {
  readonly title: string;
  /** It applies to the runtimes that declare this. */
  readonly feature?: Feature;
  /** It applies to these runtimes alone, since it looks at their host's own means. */
  readonly runtimes?: readonly string[];
  /** It is skipped on a host that has none of these. */
  readonly programs?: readonly string[];
  run(bench: Bench): Promise<void> | void;
}

import type { ControllerContext } from "@reddwarf/client";
import type { NodeDescription } from "../node/description";
import type { Runtime } from "../runtimes/runtime";
import type { PodImages } from "./images";
import type { Provision } from "./provisions";
import type { PodTally } from "./tally";

/** What the pods of one node share. */
export interface PodContext extends ControllerContext {
  /** `<dataDir>/agent` */
  readonly directory: string;
  readonly runtime: Runtime;
  readonly images: PodImages;
  readonly tally: PodTally;
  readonly provisions: readonly Provision[];
  readonly node: Pick<NodeDescription, "name" | "address" | "brands" | "allocatable"> & {
    readonly defaultBrand: string;
    readonly podMaxPids: number;
  };
}

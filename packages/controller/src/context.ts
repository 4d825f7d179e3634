import type { ControllerContext } from "@reddwarf/client";
import type { EveryKind } from "./shared/every-kind";

/** What the built-in controllers share. */
export interface Context extends ControllerContext {
  readonly kinds: EveryKind;
}

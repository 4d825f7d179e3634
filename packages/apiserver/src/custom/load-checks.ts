// The folder `checks` needs CEL and RE2, so it is a chunk that is loaded by the first write that needs it.
import { keepingVerdict } from "../rest/validate";
import type { Plan } from "../store/store";
import type * as Checks from "./checks";

let loaded: typeof Checks | undefined;

export function withChecks(plan: Plan): Plan {
  return keepingVerdict(async (current) => {
    loaded ??= await import("./checks");
    return plan(current);
  });
}

/** For hooks that run within a plan that `withChecks` has wrapped. */
export function checks(): typeof Checks {
  if (!loaded) throw new Error("the checks of custom kinds are used before they are loaded");
  return loaded;
}

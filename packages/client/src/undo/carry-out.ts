import {
  type ApiObject,
  apiVersionOf,
  isAlreadyExists,
  isConflict,
  keyOf,
  StatusError,
} from "@reddwarf/core";
import { resourcePath } from "../paths";
import { type Api, find } from "./api";
import { hasSameContent, isBlankAccount, withContentOf } from "./content";
import type { UndoPlan, UndoStep } from "./step";

export interface StepOutcome {
  readonly step: UndoStep;
  /** Why the server refused it, if it did. */
  readonly refusal?: StatusError;
}

const ATTEMPTS_MAX = 20;
const ACCOUNT_WAIT_MS = 250;
const AS_UNDO = { fieldManager: "reddwarf-undo" };

/**
 * Writes a plan as ordinary requests. It rejects if the first step is refused, with a Conflict if the object's
 * content is no longer what the plan saw. A later refusal is in its outcome, and the rest goes on.
 */
export async function carryOutUndo(api: Api, { steps }: Pick<UndoPlan, "steps">): Promise<StepOutcome[]> {
  const outcomes: StepOutcome[] = [];
  for (const step of steps) {
    try {
      await (step.current ? replace(api, step, step.current) : create(api, step));
      outcomes.push({ step });
    } catch (error) {
      if (outcomes.length === 0 || !(error instanceof StatusError)) throw error;
      outcomes.push({ step, refusal: error });
    }
  }
  return outcomes;
}

/** A new status is no race: controllers write those all the time, and the undo leaves it alone. */
async function replace(api: Api, step: UndoStep, seen: ApiObject): Promise<void> {
  const { resource, ref, wanted } = step;
  for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
    const current = await find(api, resource, ref);
    if (
      current?.metadata.uid !== seen.metadata.uid ||
      current.metadata.deletionTimestamp ||
      !hasSameContent(current, seen)
    )
      break;
    const { uid, resourceVersion } = current.metadata;
    try {
      await (wanted
        ? api.request("PUT", resourcePath(resource, ref, AS_UNDO), withContentOf(wanted, current))
        : api.request("DELETE", resourcePath(resource, ref), {
            preconditions: { uid, resourceVersion },
            propagationPolicy: "Background",
          }));
      return;
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
  }
  throw raced(step);
}

async function create(api: Api, step: UndoStep): Promise<void> {
  const { resource, ref, wanted } = step;
  const object = { ...wanted, apiVersion: apiVersionOf(resource), kind: resource.kind };
  for (let attempt = 1; ; attempt++) {
    try {
      await api.request("POST", resourcePath(resource, { namespace: ref.namespace }, AS_UNDO), object);
      return;
    } catch (error) {
      if (isAlreadyExists(error)) return fillIn(api, step);
      if (error instanceof StatusError && error.code === 404 && error.details?.kind === "namespaces")
        throw new StatusError(404, "NotFound", `${error.message}: undo the namespace's deletion first`);
      // In a namespace that has only just come back.
      if (attempt === ATTEMPTS_MAX || !/serviceaccount "default" not found/i.test(String(error))) throw error;
      await new Promise((resolve) => setTimeout(resolve, ACCOUNT_WAIT_MS));
    }
  }
}

/** The controller may be quicker to make a namespace's `default` account, which is then still blank. */
async function fillIn(api: Api, step: UndoStep): Promise<void> {
  const { resource, ref } = step;
  const made = await find(api, resource, ref);
  if (!made || !isBlankAccount(made)) throw raced(step);
  await replace(api, step, made);
}

function raced({ resource, ref }: UndoStep): StatusError {
  return new StatusError(
    409,
    "Conflict",
    `${resource.kind} ${keyOf(ref)} was changed by someone else meanwhile, and is left as it is`,
  );
}

// Fills `Classes` from a server, which may lack the kind and may get it later.
import {
  backoffMs,
  type Client,
  type ControllerContext,
  pause,
  type SchedulingClass,
  SchedulingClasses,
} from "@reddwarf/client";
import { Namespaces, qualifiedName, type Resource, StatusError } from "@reddwarf/core";
import { Classes } from "./classes";

export interface ClassOptions {
  readonly apiGroup?: string;
  /** The names of the configured extenders. */
  readonly extenders?: readonly string[];
}

const LOOK_AGAIN = { firstMs: 100, maxMs: 3000 };

/** The classes as they are now, for a question that is asked once. */
export async function listClasses(
  client: Pick<Client, "list">,
  options: ClassOptions = {},
): Promise<Classes> {
  const resource = resourceIn(options.apiGroup);
  const classes = new Classes(options.extenders);
  for (const { metadata } of (await client.list(Namespaces)).items) classes.setNamespace(metadata);
  try {
    for (const object of (await client.list(resource)).items)
      (await import("./check")).store(classes, { type: "ADDED", object });
  } catch (error) {
    const absence = absenceFrom(error, resource);
    if (!absence) throw error;
    classes.setAbsence(absence);
  }
  return classes;
}

/** Resolves once `classes` has them all, or knows that the server offers none. It goes on until the signal. */
export function followClasses(
  context: ControllerContext,
  classes: Classes,
  apiGroup?: string,
): Promise<void> {
  const resource = resourceIn(apiGroup);
  return new Promise((ready, fail) => {
    const follow = async () => {
      await untilServed(context, resource, (absence) => {
        classes.setAbsence(absence);
        ready();
      });
      const watch = context.watchSet.watch(resource);
      await watch.synced;
      // With the schema at hand, those that are there are stored at once, before any pod is placed.
      let check = watch.cache.size > 0 ? await import("./check") : undefined;
      watch.subscribe((event) =>
        check
          ? check.store(classes, event)
          : import("./check").then((loaded) => (check = loaded).store(classes, event)),
      );
      classes.setAbsence(undefined);
    };
    follow().then(ready, fail);
  });
}

async function untilServed(
  { client, logger, signal }: ControllerContext,
  resource: Resource<SchedulingClass>,
  onAbsence: (absence: string) => void,
): Promise<void> {
  let told: string | undefined;
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      await client.list(resource);
      return;
    } catch (error) {
      const absence = absenceFrom(error, resource);
      if (absence && absence !== told) {
        logger.info({ cause: absence }, "scheduling without classes for now");
        onAbsence((told = absence));
      }
    }
    await pause(backoffMs(LOOK_AGAIN, failures), signal);
  }
}

function resourceIn(group = SchedulingClasses.group): Resource<SchedulingClass> {
  return { ...SchedulingClasses, group };
}

function absenceFrom(error: unknown, resource: Resource<SchedulingClass>): string | undefined {
  const code = error instanceof StatusError && error.code;
  if (code === 403) return `listing ${qualifiedName(resource)} is forbidden`;
  return code === 404 ? `the CRD ${qualifiedName(resource)} is not installed` : undefined;
}

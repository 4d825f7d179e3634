// Loaded on first use: a cluster without classes never pays for the schema.
import type { SchedulingClass } from "@reddwarf/client";
import { SchedulingClassKind } from "@reddwarf/client/own-kinds";
import type { ResourceEvent } from "@reddwarf/core";
import type { Classes } from "./classes";

export function store(classes: Classes, { type, object }: ResourceEvent<SchedulingClass>): void {
  if (type === "DELETED") classes.delete(object.metadata.name);
  else classes.set(object, SchedulingClassKind.check(object));
}

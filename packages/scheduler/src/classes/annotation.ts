import type { StoredMeta } from "@reddwarf/core";

export const CLASS_ANNOTATION = "reddwarf.io/scheduling-class";

/** Of an object's annotations, the one that the scheduler must keep. */
export function classAnnotationOf({ annotations }: StoredMeta): StoredMeta["annotations"] {
  const name = annotations?.[CLASS_ANNOTATION];
  return name === undefined ? undefined : { [CLASS_ANNOTATION]: name };
}

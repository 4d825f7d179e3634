import { allContainers, getOwn, type Pod } from "@reddwarf/core";

/** Whether an extender with these `managedResources` is asked about the pod. */
export function isManaged({ spec }: Pod, managedResources: readonly string[]): boolean {
  const isWanted = (name: string) =>
    allContainers(spec).some(
      ({ resources }) => (getOwn(resources?.requests, name) ?? getOwn(resources?.limits, name)) !== undefined,
    );
  return managedResources.length === 0 || managedResources.some(isWanted);
}

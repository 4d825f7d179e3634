import { type Namespace, type NamespaceStatus, withCondition } from "@reddwarf/core";

/** What one sweep of a namespace came to. */
export interface Sweep {
  /** The objects that are still there, each with its resource's qualified name. */
  readonly remaining: readonly { readonly resource: string; readonly finalizers?: readonly string[] }[];
  readonly discoveryFailures: readonly string[];
  readonly deletionFailures: readonly string[];
}

export function isClean({ remaining, discoveryFailures, deletionFailures }: Sweep): boolean {
  return remaining.length + discoveryFailures.length + deletionFailures.length === 0;
}

/** Conditions that say what a deletion is waiting for. */
export function statusAfter({ status }: Namespace, sweep: Sweep, now: string): NamespaceStatus {
  const resources = tally(sweep.remaining.map(({ resource }) => resource));
  const finalizers = tally(sweep.remaining.flatMap(({ finalizers = [] }) => finalizers));
  const rows: [type: string, problems: readonly string[], ifSo: [string, string], ifNot: [string, string]][] =
    [
      [
        "NamespaceDeletionDiscoveryFailure",
        sweep.discoveryFailures,
        ["DiscoveryFailed", "Some groups do not answer"],
        ["ResourcesDiscovered", "Every group answered"],
      ],
      [
        "NamespaceDeletionGroupVersionParsingFailure",
        [],
        ["GroupVersionParsingFailed", ""],
        ["ParsedGroupVersions", "Every group's version was understood"],
      ],
      [
        "NamespaceDeletionContentFailure",
        sweep.deletionFailures,
        ["ContentDeletionFailed", "Some objects could not be deleted"],
        ["ContentDeleted", "No deletion was refused"],
      ],
      [
        "NamespaceContentRemaining",
        resources,
        ["SomeResourcesRemain", "Some resources are remaining"],
        ["ContentRemoved", "No object remains"],
      ],
      [
        "NamespaceFinalizersRemaining",
        finalizers,
        ["SomeFinalizersRemain", "Some objects wait for finalizers"],
        ["ContentHasNoFinalizers", "No object waits for a finalizer"],
      ],
    ];
  const conditions = rows.reduce((all, [type, problems, [reason, lead], [fineReason, fine]]) => {
    const verdict =
      problems.length > 0
        ? { status: "True", reason, message: `${lead}: ${problems.join(", ")}` }
        : { status: "False", reason: fineReason, message: fine };
    return withCondition(all, { type, ...verdict }, now);
  }, status.conditions ?? []);
  return { phase: "Terminating", conditions };
}

function tally(names: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names.toSorted()) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, count]) => `${name} (${count})`);
}

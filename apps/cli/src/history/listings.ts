import type { Query } from "@reddwarf/client";
import { changesOf, differenceOf } from "@reddwarf/client/undo";
import { type Change, keyOf, qualifiedName } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import type { Cluster } from "../client-commands/cluster";
import { printData } from "../client-commands/data";
import { table } from "../client-commands/table";
import { type Line, print, safeText, type Span, styled } from "../client-commands/terminal";
import type { ListingFlags } from "./commands";
import { differenceLines, titleOf } from "./text";
import { objectOf, withHistory } from "./target";
import { parseTime, printStart, printTime } from "./time";

const STYLES = { created: "green", updated: undefined, deleted: "red" } as const;

export function history(words: readonly string[], flags: ListingFlags): Promise<void> {
  return withHistory(flags, async (cluster) => {
    const { resource, ref } = await objectOf(words, cluster);
    const listed = await latest(cluster, { resource: qualifiedName(resource), ...ref }, flags);
    const exists = listed.changes.length > 0 || (await cluster.client.find(resource, ref));
    const none = `No change to ${resource.kind} ${keyOf(ref)} since ${printStart(cluster.keptSince)}, where history begins`;
    if (!exists) throw new UserError(`${safeText(none)}, and there is no such object`);
    await show(listed, flags, none, { namesObjects: false });
  });
}

export function changes(
  flags: ListingFlags & { since?: string; until?: string; all?: boolean },
): Promise<void> {
  return withHistory(flags, async (cluster) => {
    const { until, namespace, all } = flags;
    const { since = parseTime("1h", until ? Date.parse(until) : undefined) ?? "" } = flags;
    const from = since > cluster.keptSince ? since : cluster.keptSince;
    if (flags.since && from !== since) remark(`History goes back only to ${printStart(from)}.`);
    const listed = await latest(cluster, { since, until, namespace, people: !all }, flags);
    await show(listed, flags, `No changes ${all ? "" : "by people "}since ${printTime(from)}`, {
      namesObjects: true,
    });
  });
}

/** Oldest first, so that on a terminal the newest is nearest. */
async function latest({ client }: Cluster, query: Query, { limit, diff, reveal }: ListingFlags) {
  const changes: Change[] = [];
  const page = { limit: Math.min(limit + 1, 1000), objects: diff, reveal };
  for await (const change of changesOf(client.transport, { ...query, ...page })) {
    if (changes.length === limit) return { changes: changes.reverse(), isCut: true };
    changes.push(change);
  }
  return { changes: changes.reverse(), isCut: false };
}

async function show(
  { changes, isCut }: Awaited<ReturnType<typeof latest>>,
  flags: ListingFlags,
  none: string,
  { namesObjects }: { namesObjects: boolean },
) {
  if (isCut) remark(`These are the last ${flags.limit}: raise --limit for more.`);
  if (flags.output)
    return printData(
      { kind: "ChangeList", apiVersion: "reddwarf.io/v1alpha1", items: changes },
      flags.output,
    );
  if (changes.length === 0) {
    remark(`${none}.`);
    return;
  }

  const header = [
    "REVISION",
    "TIME",
    "USER",
    "CLIENT",
    ...(namesObjects ? ["NAMESPACE", "OBJECT"] : []),
    "CHANGE",
  ];
  const [top = [], ...rows] = table(
    header,
    changes.map((change) => rowOf(change, namesObjects)),
  );
  const withDifference = (row: Line, { before, after }: Change) => [
    row,
    ...differenceLines(differenceOf(before, after)),
    "",
  ];
  print([
    top,
    ...changes.flatMap((change, at) =>
      flags.diff ? withDifference(rows[at] ?? [], change) : [rows[at] ?? []],
    ),
  ]);
}

function rowOf(change: Change, namesObjects: boolean): Span[] {
  const { revision, time, user, client, namespace = "", action, summary, isByPerson } = change;
  const cells = [
    revision,
    printTime(time),
    user,
    client.replace(/[/ ].*/s, ""),
    ...(namesObjects ? [namespace, titleOf(change)] : []),
  ];
  if (!isByPerson) return [...cells, summary].map((cell) => styled("dim", cell));
  const style = STYLES[action];
  return [...cells, style ? styled(style, summary) : summary];
}

const remark = (text: string) => print([text], process.stderr);

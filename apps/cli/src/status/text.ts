import { type Line, type Span, styled } from "../client-commands/terminal";
import type { Report } from "./report";

const TITLE_WIDTH = 14;
/** What keeps it to one screen. `-o json` has everything. */
const ROWS_MAX = 8;
const MESSAGE_LENGTH_MAX = 100;
const VERDICTS = {
  Healthy: styled("green", "The cluster is healthy."),
  Unhealthy: styled("red", "The cluster is not healthy:"),
  Unknown: styled("yellow", "Nothing is wrong in what could be seen."),
};
const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
] as const;

export function linesOf(report: Report, nowMs: number): Line[] {
  const { health, problems, unknown, servers, store, leaders, nodes, pods, certificates, warnings } = report;
  const since = (time: string) => roughly(nowMs - Date.parse(time));
  const [soonest] = certificates.toSorted((a, b) => a.notAfter.localeCompare(b.notAfter));
  const isDown = !servers.some(({ reachable }) => reachable);
  return [
    ...section(
      "API servers",
      servers.map(({ url, reachable, version, startedAt }) =>
        reachable
          ? `${url}${version && startedAt ? `, version ${version}, up ${since(startedAt)}` : ""}`
          : styled("red", `${url} can't be used`),
      ),
    ),
    ...section("Store", store && storeRows(store)),
    ...section(
      "Leaders",
      leaders?.map(({ daemon, holder = "", isLive }) =>
        isLive ? `${daemon}: ${holder}` : styled("red", `${daemon}: none`),
      ),
    ),
    ...section("Nodes", nodes && [nodesRow(nodes)]),
    ...section("Pods", pods && [counted(pods) || "none"]),
    ...section(
      "Workloads",
      report.unavailableWorkloads && [workloadsRow(report.unavailableWorkloads.length)],
    ),
    ...section(
      "Certificates",
      soonest && [`the first to end is ${soonest.name}, in ${roughly(Date.parse(soonest.notAfter) - nowMs)}`],
    ),
    ...section(
      "Warnings",
      warnings?.map(
        ({ lastSeen, object, reason, message }) =>
          `${since(lastSeen)} ago, ${object}: ${reason}: ${cut(message)}`,
      ),
    ),
    ...section(
      "Not seen",
      unknown.map(({ what, why }) => styled("yellow", `${what}: ${why.replace(/^.*forbidden: /, "")}`)),
    ),
    "",
    VERDICTS[health],
    ...capped(problems).map((problem) => ["  ", problem]),
    ...(isDown
      ? ["", 'Is "reddwarf up" or "reddwarf apiserver" running? "reddwarf doctor" checks its host.']
      : []),
  ];
}

function section(title: string, rows: readonly Span[] = []): Line[] {
  return capped(rows).map((row, index) => [
    styled("bold", (index === 0 ? title : "").padEnd(TITLE_WIDTH)),
    row,
  ]);
}

function capped(rows: readonly Span[]): readonly Span[] {
  return rows.length > ROWS_MAX
    ? [...rows.slice(0, ROWS_MAX - 1), `and ${rows.length - ROWS_MAX + 1} more`]
    : rows;
}

function storeRows(store: NonNullable<Report["store"]>): Span[] {
  const { reachable, primary = "", version = "", replicas = [], revision, objects } = store;
  const contents = `revision ${revision}, ${objects} objects`;
  if (!reachable) return [styled("red", `Redis can't be used; last seen at ${contents}`)];
  return [
    `Redis ${version} at ${primary}, ${contents}`,
    ...replicas.map(
      ({ address, state, lagSeconds }) => `replica ${address}, ${state}, last heard ${lagSeconds}s ago`,
    ),
  ];
}

function nodesRow({ ready, notReady, cordoned, readyByBrand }: NonNullable<Report["nodes"]>): string {
  const states = counted({ ready, "not ready": notReady.length, cordoned: cordoned.length }) || "none";
  const brands = Object.entries(readyByBrand).map(([brand, count]) => `${brand} on ${count}`);
  return brands.length > 0 ? `${states}; brands: ${brands.join(", ")}` : states;
}

function workloadsRow(unavailable: number): Span {
  return unavailable > 0 ? styled("red", `${unavailable} not available`) : "all available";
}

function counted(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []))
    .join(", ");
}

function roughly(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, each]) => ms >= 2 * each) ?? ["s", 1000];
  return `${Math.max(Math.floor(ms / unitMs), 0)}${unit}`;
}

function cut(message: string): string {
  return message.length > MESSAGE_LENGTH_MAX ? `${message.slice(0, MESSAGE_LENGTH_MAX)}…` : message;
}

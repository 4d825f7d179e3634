import { keyOf, type ObjectRef } from "@reddwarf/core";
import {
  likenessOf,
  type NodeExplanation,
  type PodExplanation,
  type WorkloadExplanation,
} from "@reddwarf/scheduler/why";
import { table } from "../client-commands/table";
import { type Line, type Span, styled } from "../client-commands/terminal";

interface Options {
  readonly all?: boolean;
}

/** Up to this many nodes are shown one by one, and up to this many groups. */
const ROWS_MAX = 8;

export function podLines(pod: PodExplanation, options: Options): Line[] {
  return paragraphs([
    [[styled("bold", `Pod ${keyOf(pod)} `), verdictOn(pod)], ...holdLines(pod)],
    ...details(pod, options),
  ]);
}

export function workloadLines(workload: WorkloadExplanation, options: Options): Line[] {
  const { kind, replicas, fitting, placements, victims, pod } = workload;
  const assumptions = workload.assumptions.map((text) => styled("dim", text));
  if (kind === "Pod" && pod) return podLines(pod, options).toSpliced(1, 0, ...assumptions);
  const isWhole = fitting === replicas;
  const verdict =
    replicas === 0 ? "it would have no pods." : `${fitting} of ${counted(replicas, "pod")} would fit.`;
  const summary: Line[] = [
    [styled("bold", `${kind} ${keyOf(workload)}: `), styled(isWhole ? "green" : "red", verdict)],
    ...(fitting > 0
      ? [
          `On ${listed(
            placements.map(({ node, pods }) => `${node} (${pods})`),
            options,
          )}.`,
        ]
      : []),
    ...(victims.length > 0 ? [`They would preempt ${listed(victims.map(keyOf), options)}.`] : []),
    ...assumptions,
  ];
  if (!pod) return summary;
  if (isWhole) return [...summary, ...holdLines(pod)];
  const lead = [fitting > 0 ? "The next " : "The first ", verdictOn(pod)];
  return paragraphs([summary, [lead, ...holdLines(pod)], ...details(pod, options)]);
}

function verdictOn({ outcome, node = "", victims = [], nodes }: PodExplanation): Span {
  const fitting = nodes.filter(({ refusals }) => refusals.length === 0).length;
  const share = `${fitting} of ${counted(nodes.length, "node")}`;
  switch (outcome) {
    case "bound":
      return styled("green", `is on ${node}. Placed anew, it would fit ${share}.`);
    case "fits":
      return styled("green", `fits ${share}, and would go to ${node}.`);
    case "preempts":
      return styled("yellow", `would go to ${node}, ${after(victims)}.`);
    case "held":
      return styled(
        "yellow",
        `is held. Otherwise it would go to ${node}${fitting === 0 ? `, ${after(victims)}` : ""}.`,
      );
    case "unschedulable":
      return styled("red", nodes.length > 0 ? `fits ${share}.` : "has no node to go to.");
  }
}

function after(victims: readonly ObjectRef[]): string {
  return victims.length > 0
    ? `after preempting ${listed(victims.map(keyOf), {})}`
    : "once the pods that are leaving it have gone";
}

function holdLines({ holds }: PodExplanation): Line[] {
  return holds.map(({ blocks, message }) => styled(blocks ? "red" : "yellow", message));
}

function details(pod: PodExplanation, options: Options): Line[][] {
  return [scoreLines(pod, options), refusalLines(pod, options), remedyLines(pod)];
}

/** A plugin that gives all nodes the same decides nothing, and is left out unless all is asked for. */
function scoreLines({ nodes, node: chosen }: PodExplanation, { all }: Options): Line[] {
  const fitting = nodes.filter(({ scores }) => scores);
  const [best] = fitting;
  if (!best?.scores) return [];
  const pointsOf = ({ scores }: NodeExplanation, plugin: string) => {
    const { weight = 0, score = 0 } = scores?.find((each) => each.plugin === plugin) ?? {};
    return (weight * score).toFixed(2);
  };
  const plugins = best.scores
    .map(({ plugin }) => plugin)
    .filter(
      (plugin) =>
        all ||
        fitting.length === 1 ||
        fitting.some((node) => pointsOf(node, plugin) !== pointsOf(best, plugin)),
    );
  const shown = fitting.filter(({ name }, at) => all || at < ROWS_MAX || name === chosen);
  const rows = shown.map((node) => [
    node.name === chosen ? styled("green", `${node.name} *`) : node.name,
    (node.score ?? 0).toFixed(2),
    ...plugins.map((plugin) => pointsOf(node, plugin)),
  ]);
  return [
    ...table(["NODE", "SCORE", ...plugins], rows),
    ...omission(fitting.length - shown.length, "that fit"),
  ];
}

function refusalLines({ nodes }: PodExplanation, { all }: Options): Line[] {
  const refused = nodes.filter(({ refusals }) => refusals.length > 0);
  if (refused.length === 0) return [];
  const isGrouped = !all && refused.length > ROWS_MAX;
  const groups = new Map<string, { nearest: NodeExplanation; others: number }>();
  for (const node of refused) {
    const key = isGrouped ? likenessOf(node) : node.name;
    const group = groups.get(key);
    if (group) group.others++;
    else groups.set(key, { nearest: node, others: 0 });
  }
  const shown = [...groups.values()].slice(0, all ? undefined : ROWS_MAX);
  const rows = shown.flatMap(({ nearest: { name, refusals }, others }) =>
    refusals.map(({ plugin, detail }, at) => [
      at > 0 ? "" : others > 0 ? `${name} and ${others} like it` : name,
      styled("red", plugin),
      detail,
    ]),
  );
  const hidden = shown.reduce((left, { others }) => left - others - 1, refused.length);
  return [...table(["NODE", "REFUSED BY", "BECAUSE"], rows), ...omission(hidden, "that refuse it")];
}

function remedyLines({ outcome, remedies }: PodExplanation): Line[] {
  if (remedies.length === 0) return [];
  const title = `It would fit${outcome === "preempts" ? " without preemption" : ""} after ${remedies.length > 1 ? "any one of these" : "this"}:`;
  return [
    styled("bold", title),
    ...remedies.flatMap(({ node, steps }) =>
      steps.map(({ description }, at): Line =>
        at === 0
          ? ["  on ", styled("cyan", node), `: ${description}`]
          : `${" ".repeat(node.length + 3)}and ${description}`,
      ),
    ),
  ];
}

function omission(count: number, which: string): Line[] {
  return count > 0 ? [styled("dim", `and ${count} more ${which}; --all shows them`)] : [];
}

function listed(names: readonly string[], { all }: Options): string {
  const shown = all ? names : names.slice(0, ROWS_MAX);
  return shown.join(", ") + (shown.length < names.length ? ` and ${names.length - shown.length} more` : "");
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function paragraphs(all: readonly (readonly Line[])[]): Line[] {
  return all.filter(({ length }) => length > 0).flatMap((lines, at) => (at > 0 ? ["", ...lines] : lines));
}

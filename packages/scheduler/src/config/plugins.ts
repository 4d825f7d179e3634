// From a profile's `plugins` to the filters and scores that run.
import { z } from "@reddwarf/client/kinds";
import { PLUGINS, type ProfileOptions, profileOf } from "../profile";
import { Mistake, refuseRepeats, type Warn } from "./reading";

const POINTS = [
  ...["multiPoint", "preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore", "score"],
  ...["reserve", "permit", "preBind", "bind", "postBind"],
] as const;
type Point = (typeof POINTS)[number];

const entries = z.array(z.object({ name: z.string(), weight: z.int32().min(0).optional() })).default([]);
export const pluginsSchema = z.partialRecord(
  z.enum(POINTS),
  z.object({ enabled: entries, disabled: entries }),
);
type Plugins = z.output<typeof pluginsSchema>;

const STANDARD = profileOf("");
const FILTERS = STANDARD.filters.map(({ name }) => name);
const SCORERS = STANDARD.scorers.map(({ plugin }) => plugin.name);
const PREEMPTION = "DefaultPreemption";
/** Here these are the scheduler itself. */
const ALWAYS_ON = {
  preEnqueue: "SchedulingGates",
  queueSort: "PrioritySort",
  bind: "DefaultBinder",
} as const;
const NOT_BUILT = ["NodeVolumeLimits", "DynamicResources"];
/** NodeName only ever passes: a pod that names its node is not scheduled. */
const OURS = [...PLUGINS.map(({ name }) => name), ...Object.values(ALWAYS_ON), PREEMPTION, "NodeName"];
export const KNOWN_PLUGINS = [...OURS, ...NOT_BUILT];

/** The plugins that can be enabled at a point, where that is not all. */
const ABLE: Partial<Record<Point, readonly string[]>> = {
  queueSort: [ALWAYS_ON.queueSort],
  filter: [...FILTERS, "NodeName"],
  postFilter: [PREEMPTION],
  score: [...SCORERS, "VolumeBinding"],
  bind: [ALWAYS_ON.bind],
};

/** A plugin's preparations can't be turned off apart from the step that they serve. */
const SERVES = { preFilter: "filter", reserve: "filter", preBind: "filter", preScore: "score" } as const;

export function pluginOptions(plugins: Plugins, path: string, warn: Warn): ProfileOptions {
  for (const point of POINTS) checkPoint(plugins, point, `${path}.${point}`, warn);
  warnOfKept(plugins, path, warn);
  const weightOf = (name: string) => {
    if (!isOn(plugins, "score", name)) return 0;
    const entry = enabled(plugins, "score", name) ?? enabled(plugins, "multiPoint", name);
    // As in Kubernetes, naming a plugin without a weight gives it 1, whatever its default.
    return entry && Math.max(entry.weight ?? 1, 1);
  };
  const weights = SCORERS.map((name) => [name, weightOf(name)] as const);
  return {
    disabledFilters: FILTERS.filter((name) => !isOn(plugins, "filter", name)),
    weights: Object.fromEntries(weights.filter((pair): pair is [string, number] => pair[1] !== undefined)),
    preempts: isOn(plugins, "postFilter", PREEMPTION),
  };
}

function enabled(plugins: Plugins, point: Point, name: string) {
  return plugins[point]?.enabled.find((entry) => entry.name === name);
}

function isOn(plugins: Plugins, point: Point, name: string): boolean {
  if (enabled(plugins, point, name)) return true;
  // A file written for Kubernetes can't know to enable the brand filter again after a "*".
  const covers = (entry: { name: string }) =>
    entry.name === name || (entry.name === "*" && name !== "ZoneBrandMatch");
  if (plugins[point]?.disabled.some(covers)) return false;
  return point === "multiPoint" || isOn(plugins, "multiPoint", name);
}

function checkPoint(plugins: Plugins, point: Point, path: string, warn: Warn): void {
  const names = (list: "enabled" | "disabled") => plugins[point]?.[list].map(({ name }) => name) ?? [];
  refuseRepeats(names("enabled"), `${path}.enabled`);
  for (const [index, name] of names("enabled").entries()) {
    const at = `${path}.enabled[${index}]`;
    if (!KNOWN_PLUGINS.includes(name)) throw new Mistake(at, noSuchPlugin(name));
    if (NOT_BUILT.includes(name)) warn(at, `is ignored: there is no ${name} here`);
    else if (ABLE[point]?.includes(name) === false) throw new Mistake(at, `${name} is no ${point} plugin`);
    else if (point === "score" && !SCORERS.includes(name))
      warn(at, `is ignored: ${name} gives no score here`);
  }
  for (const [index, name] of names("disabled").entries()) {
    if (name !== "*" && !KNOWN_PLUGINS.includes(name))
      warn(`${path}.disabled[${index}]`, `is ignored: there is no plugin ${JSON.stringify(name)}`);
  }
}

function warnOfKept(plugins: Plugins, path: string, warn: Warn): void {
  for (const [point, name] of Object.entries(ALWAYS_ON)) {
    if (!isOn(plugins, point as Point, name)) warn(path, `${name} can't be disabled, and stays on`);
  }
  for (const [point, served] of Object.entries(SERVES)) {
    const kept = (served === "score" ? SCORERS : FILTERS).filter(
      (name) =>
        isOn(plugins, served, name) &&
        plugins[point as Point]?.disabled.length &&
        !isOn(plugins, point as Point, name),
    );
    if (kept.length > 0)
      warn(`${path}.${point}.disabled`, `is ignored for ${kept.join(", ")}: disable them at ${served}`);
  }
}

export function noSuchPlugin(name: string): string {
  return `there is no plugin ${JSON.stringify(name)}; there are ${OURS.toSorted().join(", ")}`;
}

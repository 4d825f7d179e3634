// From a profile's `pluginConfig` to the plugins' settings.
import { z } from "@reddwarf/client/kinds";
import { nodeAffinity, spreadConstraints } from "@reddwarf/client/placement-rules";
import { checkDnsSubdomain, checkQualifiedName, getOwn, type NodeAffinity } from "@reddwarf/core";
import { DEFAULT_ARGS, type PluginArgs, SCORING_STRATEGIES, type ShapePoint } from "../plugins/args";
import { KNOWN_PLUGINS, noSuchPlugin } from "./plugins";
import { checked, Mistake, parse, refuseRepeats, type Warn, warnOfSet } from "./reading";

export const API_VERSION = "kubescheduler.config.k8s.io/v1";

export const pluginConfigSchema = z.array(
  z.object({ name: z.string(), args: z.looseObject({}).default({}) }),
);

type Reader<Args> = (args: unknown, path: string, warn: Warn) => Args;

const percentage = z.int().min(0).max(100);
const resourceName = checked(checkQualifiedName);
const resources = z
  .array(z.object({ name: resourceName, weight: percentage.default(1).transform((weight) => weight || 1) }))
  .default([]);
const orElse = <T>(list: readonly T[], standard: readonly T[]) => (list.length > 0 ? list : standard);

const fitSchema = z.object({
  ignoredResources: z.array(resourceName).default([]),
  ignoredResourceGroups: z.array(checked(checkDnsSubdomain)).default([]),
  scoringStrategy: z
    .object({
      type: z.enum(SCORING_STRATEGIES).default("LeastAllocated"),
      resources,
      requestedToCapacityRatio: z
        .object({
          shape: z.array(
            z.object({ utilization: percentage.default(0), score: z.int().min(0).max(10).default(0) }),
          ),
        })
        .optional(),
    })
    .prefault({}),
});

const READERS: { readonly [Name in keyof PluginArgs]: Reader<PluginArgs[Name]> } = {
  NodeResourcesFit(args, path, warn) {
    const { scoringStrategy, ...ignored } = parse(fitSchema, args, path);
    const { type, resources, requestedToCapacityRatio } = scoringStrategy;
    const at = `${path}.scoringStrategy.requestedToCapacityRatio`;
    if (type === "RequestedToCapacityRatio") checkShape(requestedToCapacityRatio?.shape ?? [], `${at}.shape`);
    else if (requestedToCapacityRatio) warn(at, `is ignored: the type is ${type}`);
    const standard = DEFAULT_ARGS.NodeResourcesFit.scoringStrategy.resources;
    return { ...ignored, scoringStrategy: { ...scoringStrategy, resources: orElse(resources, standard) } };
  },

  NodeResourcesBalancedAllocation(args, path) {
    const given = parse(z.object({ resources }), args, path).resources;
    const index = given.findIndex(({ weight }) => weight !== 1);
    if (index >= 0) throw new Mistake(`${path}.resources[${index}].weight`, "must be 1");
    return { resources: orElse(given, DEFAULT_ARGS.NodeResourcesBalancedAllocation.resources) };
  },

  NodeAffinity(args, path) {
    const read = parse(z.object({ addedAffinity: nodeAffinity.optional() }), args, path);
    checkValueCounts(read.addedAffinity ?? {}, `${path}.addedAffinity`);
    return read;
  },

  InterPodAffinity(args, path) {
    const schema = z.object({
      hardPodAffinityWeight: percentage.default(DEFAULT_ARGS.InterPodAffinity.hardPodAffinityWeight),
      ignorePreferredTermsOfExistingPods: z.boolean().default(false),
    });
    return parse(schema, args, path);
  },

  PodTopologySpread(args, path) {
    const schema = z.object({
      defaultingType: z.enum(["System", "List"]).default("System"),
      defaultConstraints: spreadConstraints.default([]),
    });
    const read = parse(schema, args, path);
    if (read.defaultingType === "System" && read.defaultConstraints.length > 0)
      throw new Mistake(`${path}.defaultingType`, "must be List when there are defaultConstraints");
    const index = read.defaultConstraints.findIndex(({ labelSelector }) => labelSelector);
    if (index >= 0) {
      const cause = "must not be set: it is worked out for each pod";
      throw new Mistake(`${path}.defaultConstraints[${index}].labelSelector`, cause);
    }
    return read;
  },

  VolumeBinding(args, path, warn) {
    const schema = z.object({
      bindTimeoutSeconds: z.int().min(0).max(86_400).default(DEFAULT_ARGS.VolumeBinding.bindTimeoutSeconds),
      shape: z.array(z.unknown()).optional(),
    });
    const read = parse(schema, args, path);
    warnOfSet(read, path, { shape: "storage capacity is not scored" }, warn);
    return { bindTimeoutSeconds: read.bindTimeoutSeconds };
  },

  DefaultPreemption(args, path) {
    const standard = DEFAULT_ARGS.DefaultPreemption;
    const schema = z.object({
      minCandidateNodesPercentage: percentage.default(standard.minCandidateNodesPercentage),
      minCandidateNodesAbsolute: z.int32().min(0).default(standard.minCandidateNodesAbsolute),
    });
    return parse(schema, args, path);
  },
};

export function pluginArgs(
  entries: z.output<typeof pluginConfigSchema>,
  path: string,
  warn: Warn,
): PluginArgs {
  refuseRepeats(
    entries.map(({ name }) => name),
    path,
  );
  let all = DEFAULT_ARGS;
  for (const [index, { name, args }] of entries.entries()) {
    const at = `${path}[${index}]`;
    const { apiVersion, kind, ...settings } = args;
    const read = getOwn<Reader<unknown>>(READERS, name);
    if (!KNOWN_PLUGINS.includes(name)) throw new Mistake(`${at}.name`, noSuchPlugin(name));
    const frame = z.object({
      apiVersion: z.literal(API_VERSION).optional(),
      kind: z.literal(`${name}Args`).optional(),
    });
    parse(frame, { apiVersion, kind }, `${at}.args`);
    if (read) all = { ...all, [name]: read(settings, `${at}.args`, warn) };
    else warn(at, `is ignored: ${name} has no settings here`);
  }
  return all;
}

function checkShape(shape: readonly ShapePoint[], path: string): void {
  if (shape.length === 0) throw new Mistake(path, "needs at least one point");
  const index = shape.findIndex(({ utilization }, at) => utilization <= (shape[at - 1]?.utilization ?? -1));
  if (index >= 0) throw new Mistake(`${path}[${index}].utilization`, "must be above the one before it");
}

/** The schema leaves this to CEL, which only an API server runs. */
function checkValueCounts(affinity: NodeAffinity, path: string): void {
  const terms = [
    ...(affinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? []),
    ...(affinity.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ preference }) => preference),
  ];
  for (const { matchExpressions = [], matchFields = [] } of terms) {
    for (const { key, operator, values = [] } of [...matchExpressions, ...matchFields]) {
      const takesNone = operator === "Exists" || operator === "DoesNotExist";
      if (takesNone !== (values.length === 0))
        throw new Mistake(path, `${key} ${operator} ${takesNone ? "takes no" : "needs"} values`);
    }
  }
}

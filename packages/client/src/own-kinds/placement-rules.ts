// A pod's scheduling rules, with the limits that the API server holds a pod to.
import type {
  Affinity,
  LabelSelector,
  NodeAffinity,
  Toleration,
  TopologySpreadConstraint,
} from "@reddwarf/core";
import { builtIn, rule, z } from "../kinds";

const PART = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const PREFIX = "[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/";
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
/** A server takes a CEL rule only where it can tell how often that will run. */
const ITEMS_MAX = 32;

const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).max(ITEMS_MAX);
const labelKey = z.string().regex(new RegExp(`^(${PREFIX})?${PART}$`), "must be a label's key");
const labelValue = z.string().regex(new RegExp(`^(${PART})?$`), "must be a label's value");
const labelKeys = listOf(labelKey).optional();
const weight = z.int32().min(1).max(100);

export const labels = z.record(z.string(), labelValue);

function requirements(key: z.ZodType, ...operators: [string, ...string[]]) {
  const count = "(has(self.values) ? size(self.values) : 0)";
  const requirement = rule(
    z.object({ key, operator: z.enum(operators), values: z.array(z.string()).optional() }),
    {
      rule: `self.operator in ['Exists', 'DoesNotExist'] ? ${count} == 0 : ${count} > 0`,
      message: "Exists and DoesNotExist take no values, and the other operators need some",
    },
    { rule: `!(self.operator in ['Gt', 'Lt']) || ${count} == 1`, message: "Gt and Lt take one value" },
  );
  return listOf(requirement).optional();
}

const labelSelector = builtIn<LabelSelector>("LabelSelector", {
  matchLabels: labels.optional(),
  matchExpressions: requirements(labelKey, "In", "NotIn", "Exists", "DoesNotExist"),
}).optional();

const nodeTerm = z.object({
  matchExpressions: requirements(labelKey, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
  matchFields: requirements(z.enum(["metadata.name"]), "In", "NotIn"),
});

export const nodeAffinity = builtIn<NodeAffinity>("NodeAffinity", {
  [REQUIRED]: z.object({ nodeSelectorTerms: listOf(nodeTerm).min(1) }).optional(),
  [PREFERRED]: listOf(z.object({ weight, preference: nodeTerm })).optional(),
});

const podTerm = builtIn("PodAffinityTerm", {
  topologyKey: labelKey,
  labelSelector,
  namespaceSelector: labelSelector,
  matchLabelKeys: labelKeys,
  mismatchLabelKeys: labelKeys,
});

const podAffinity = z.object({
  [REQUIRED]: listOf(podTerm).optional(),
  [PREFERRED]: listOf(z.object({ weight, podAffinityTerm: podTerm })).optional(),
});

export const affinity = builtIn<Affinity>("Affinity", {
  nodeAffinity: nodeAffinity.optional(),
  podAffinity: podAffinity.optional(),
  podAntiAffinity: podAffinity.optional(),
});

const policy = z.enum(["Honor", "Ignore"]).optional();

export const spreadConstraints = listOf(
  builtIn<TopologySpreadConstraint>("TopologySpreadConstraint", {
    topologyKey: labelKey,
    maxSkew: z.int32().min(1),
    minDomains: z.int32().min(1).optional(),
    whenUnsatisfiable: z.enum(["DoNotSchedule", "ScheduleAnyway"]),
    nodeAffinityPolicy: policy,
    nodeTaintsPolicy: policy,
    labelSelector,
    matchLabelKeys: labelKeys,
  }),
);

export const tolerations = listOf(
  rule(
    builtIn<Toleration>("Toleration", {
      key: labelKey.optional(),
      operator: z.enum(["Equal", "Exists"]).optional(),
      value: labelValue.optional(),
      effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
      tolerationSeconds: null,
    }),
    {
      rule: "has(self.operator) && self.operator == 'Exists' ? !has(self.value) : has(self.key)",
      message: "Exists takes no value, and Equal needs a key",
    },
    {
      rule: "!has(self.effect) || self.effect != 'NoExecute'",
      message: "eviction reads only a pod's own tolerations, so one of NoExecute belongs in the pod",
    },
  ),
);

import type { EnvVar, PodSpec, ResourceRequirements } from "@reddwarf/core";
import { builtIn, conditions, defineKind, type ObjectOf, rule, z } from "../kinds";
import { HOST_CONFIG_NAMES } from "./resources";

const CONTAINER_LISTS = ["containers", "initContainers", "ephemeralContainers"] as const;
type PodAdditions = Omit<PodSpec, (typeof CONTAINER_LISTS)[number]>;

// A field that the schema lacked would be dropped, and not refused.
const refused = z.array(z.looseObject({})).optional().describe("Not allowed.");

const podAdditions = rule(
  builtIn<PodAdditions>("PodSpec", Object.fromEntries(CONTAINER_LISTS.map((list) => [list, refused]))),
  ...CONTAINER_LISTS.map((list) => ({
    rule: `!has(self.${list})`,
    fieldPath: `.${list}`,
    reason: "FieldValueForbidden" as const,
    message: "the host is the pod's only container",
  })),
);

const schedulingOptions = z.object({
  daemonset: z.boolean().default(false).describe("One host on each node, in place of `replicas` of them."),
  resources: builtIn<ResourceRequirements>("ResourceRequirements").optional().describe("Of each host."),
  podTemplateAdditions: podAdditions.optional().describe("Any fields of a pod's spec, except containers."),
});

const count = z.int32().optional();

export const HostConfigKind = defineKind({
  ...HOST_CONFIG_NAMES,
  description: "A fleet of host processes, run as a Deployment or a DaemonSet of the same name.",
  shortNames: ["hc"],
  spec: z.object({
    image: z.string().min(1),
    replicas: z.int32().min(0).default(1),
    brand: z
      .string()
      .max(63)
      .regex(/^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$/)
      .optional()
      .describe("The zone brand that the hosts run as."),
    env: z.array(builtIn<EnvVar>("EnvVar")).optional(),
    args: z.array(z.string()).optional(),
    schedulingOptions: schedulingOptions.optional(),
  }),
  status: z.object({
    observedGeneration: z.int().optional(),
    workload: z.enum(["Deployment", "DaemonSet"]).optional(),
    desiredHosts: count,
    hosts: count,
    readyHosts: count,
    selector: z.string().optional().describe("Matches the hosts' pods."),
    conditions: conditions(),
  }),
  rules: [{ rule: "size(self.metadata.name) <= 63", message: "the name must fit in a label: 63 characters" }],
  scale: {
    specReplicasPath: ".spec.replicas",
    statusReplicasPath: ".status.hosts",
    labelSelectorPath: ".status.selector",
  },
  columns: [
    { name: "Workload", type: "string", jsonPath: ".status.workload" },
    { name: "Desired", type: "integer", jsonPath: ".status.desiredHosts" },
    { name: "Ready", type: "integer", jsonPath: ".status.readyHosts" },
    { name: "Image", type: "string", jsonPath: ".spec.image" },
  ],
});

export type HostConfig = ObjectOf<typeof HostConfigKind>;

import { defineKind, type ObjectOf, z } from "../kinds";
import { affinity, labels, spreadConstraints, tolerations } from "./placement-rules";
import { SCHEDULING_CLASS_NAMES } from "./resources";

export const SchedulingClassKind = defineKind({
  ...SCHEDULING_CLASS_NAMES,
  description: "A named placement policy. Its rules are added to those of the pods that pick it.",
  spec: z
    .object({
      nodeSelector: labels.optional(),
      affinity: affinity.optional(),
      tolerations: tolerations.optional().describe("Of NoSchedule and PreferNoSchedule taints."),
      topologySpreadConstraints: spreadConstraints.optional(),
      extenders: z
        .array(z.string().regex(/^https?:\/\/./))
        .optional()
        .describe("Each is the urlPrefix of an extender in the scheduler's configuration."),
    })
    .default({}),
  columns: [
    { name: "Node-Selector", type: "string", jsonPath: ".spec.nodeSelector" },
    { name: "Extenders", type: "string", jsonPath: ".spec.extenders" },
  ],
});

export type SchedulingClass = ObjectOf<typeof SchedulingClassKind>;

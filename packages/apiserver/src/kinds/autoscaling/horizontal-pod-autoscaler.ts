import {
  type HorizontalPodAutoscaler,
  HorizontalPodAutoscalers,
  type HPAScalingRules,
  type MetricSpec,
} from "@reddwarf/core";
import { validateNotNegative } from "../../validation/rules";
import type { Kind } from "../kind";
import { unsupportedMetricWarnings } from "../unsupported";
import { AUTOSCALER_COLUMNS } from "./columns";
import { withoutCarried } from "./v1-annotations";
import { validateAutoscaler } from "./validate";

const CPU_PERCENT = 80;

export const autoscalerKind: Kind<HorizontalPodAutoscaler> = {
  resource: HorizontalPodAutoscalers,
  shortNames: ["hpa"],
  categories: ["all"],

  setDefaults({ metadata, spec }) {
    const annotations = withoutCarried(metadata.annotations);
    metadata.annotations = Object.keys(annotations).length > 0 ? annotations : undefined;
    spec.minReplicas ??= 1;
    spec.metrics ??= [cpuMetric(CPU_PERCENT)];
    if (!spec.behavior) return;
    spec.behavior.scaleUp = withDefaults(spec.behavior.scaleUp, {
      stabilizationWindowSeconds: 0,
      policies: [
        { type: "Pods", value: 4, periodSeconds: 15 },
        { type: "Percent", value: 100, periodSeconds: 15 },
      ],
    });
    spec.behavior.scaleDown = withDefaults(spec.behavior.scaleDown, {
      policies: [{ type: "Percent", value: 100, periodSeconds: 15 }],
    });
  },
  validate: validateAutoscaler,
  warnings: ({ spec }) => unsupportedMetricWarnings(spec.metrics ?? []),

  status: {
    validate({ status }, _old, root) {
      for (const key of ["currentReplicas", "desiredReplicas"] as const)
        validateNotNegative(status[key], root.at("status").at(key));
    },
  },
  columns: AUTOSCALER_COLUMNS,
};

export function cpuMetric(averageUtilization: number): MetricSpec {
  return { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization } } };
}

function withDefaults(rules: HPAScalingRules | undefined, defaults: HPAScalingRules): HPAScalingRules {
  // The tolerance is an alpha field, which Kubernetes 1.34 drops too.
  return { selectPolicy: "Max", ...defaults, ...rules, tolerance: undefined };
}

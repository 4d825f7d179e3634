limitRange:
  derives its defaults:
    stored:
      spec.limits.0.default: { cpu: "1", example.com/gpu: "1" }
      spec.limits.0.defaultRequest: { cpu: 500m, memory: 1Mi, example.com/gpu: "1" }
  its bounds are in order:
    set: { spec.limits.0.default.cpu: "3", spec.limits.0.defaultRequest.cpu: 50m }
    refused: ["Invalid spec.limits[0].default[cpu]", "Invalid spec.limits[0].defaultRequest[cpu]"]
  its ratio can be reached:
    {
      set: { spec.limits.0.maxLimitRequestRatio.cpu: "21" },
      refused: ["Invalid spec.limits[0].maxLimitRequestRatio[cpu]"],
    }
  a pod has no default:
    { set: { spec.limits.1.default: { cpu: "1" } }, refused: ["Forbidden spec.limits[1].default"] }
  a type comes once:
    { set: { spec.limits.2.type: Pod, spec.limits.2.min: null }, refused: ["Duplicate spec.limits[2].type"] }
resourceQuota:
  its scopes cover its resources:
    set: { spec.hard.services: "1" }
    refused: [Invalid spec.scopes, Invalid spec.scopeSelector.matchExpressions]
  its scopes agree: { set: { spec.scopes: [Terminating, NotTerminating] }, refused: [Invalid spec.scopes] }
  keeps its scopes: { update: { spec.scopes: null }, refused: [Invalid spec.scopes] }
  limits what is known: { set: { spec: { hard: { cats: "1" } } }, refused: ["Invalid spec.hard[cats]"] }
  shows its use: { status: {}, row: "sample|pods: 1/10|limits.cpu: 0/2|2m" }
priorityClass:
  preempts unless told not to:
    { set: { preemptionPolicy: null }, row: sample|100|false|2m|PreemptLowerPriority }
  stays below the system's: { set: { value: 1000000001 }, refused: [Forbidden value] }
  is not named like the system's: { set: { metadata.name: system-mine }, refused: [Forbidden metadata.name] }
  keeps its value: { update: { value: 1 }, refused: [Forbidden value] }
disruptionBudget:
  shows its bound: { stored: { metadata.generation: 1 }, row: sample|50%|N/A|0|2m }
  has one bound: { set: { spec.maxUnavailable: 0 }, refused: [Invalid spec] }
  at most all: { set: { spec.minAvailable: 101% }, refused: [Invalid spec.minAvailable] }
  its counts are not negative:
    { status: { status.disruptionsAllowed: -1 }, refused: [Invalid status.disruptionsAllowed] }
runtimeClass:
  shows its handler: { row: sample|zones|2m }
  keeps its handler: { update: { handler: runc }, refused: [Invalid handler] }
  its overhead is not negative:
    { set: { overhead.podFixed.cpu: "-1" }, refused: ["Invalid overhead.limits[cpu]"] }
autoscaler:
  shows two targets: { status: {}, row: "sample|Deployment/web|900/1k, 4/5 + 3 more...|2|5|2|2m" }
  watches the CPU unless told otherwise:
    set: { spec.metrics: null, spec.minReplicas: null }
    row: "sample|Deployment/web|cpu: <unknown>/80%|1|5|0|2m"
  drops the annotations of v1:
    {
      set: { metadata.annotations: { autoscaling.alpha.kubernetes.io/metrics: "[]" } },
      stored: { metadata.annotations: null },
    }
  half a behavior gets the rest:
    { stored: { spec.behavior.scaleUp.selectPolicy: Max, spec.behavior.scaleDown.selectPolicy: Min } }
  its bounds are in order: { set: { spec.maxReplicas: 1 }, refused: [Invalid spec.maxReplicas] }
  a metric is of its type:
    { set: { spec.metrics.0.type: External }, refused: ["Required spec.metrics[0].external"] }
  a resource has one target:
    set: { spec.metrics.4.resource.target.averageValue: "1" }
    refused: ["Forbidden spec.metrics[4].resource.target.averageValue"]
autoscalerV1:
  shows the CPU: { status: {}, row: "sample|Deployment/web|cpu: 70%/60%|1|5|2|2m" }
  aims at 80%:
    {
      set: { spec.targetCPUUtilizationPercentage: null },
      stored: { spec.targetCPUUtilizationPercentage: 80 },
    }
  is checked as v2:
    set: { spec.targetCPUUtilizationPercentage: 0 }
    refused: ["Invalid spec.metrics[0].resource.target.averageUtilization"]

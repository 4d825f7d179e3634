# Workloads with their optional parts in use. The pod's spec has pod-specs.yaml to itself.
deployment:
  {
    kind: Deployment,
    spec:
      {
        selector: { matchLabels: { x: y } },
        strategy: { rollingUpdate: { maxSurge: 0 } },
        template: &template { metadata: { labels: { x: y } }, spec: { containers: [{ name: a, image: i }] } },
      },
  }
replicaSet:
  {
    kind: ReplicaSet,
    spec:
      {
        replicas: 0,
        selector: { matchExpressions: [{ key: x, operator: In, values: [y] }] },
        template: *template,
      },
  }
replicationController:
  { kind: ReplicationController, spec: { replicas: 0, selector: { x: y }, template: *template } }
daemonSet:
  {
    kind: DaemonSet,
    spec:
      {
        selector: { matchLabels: { x: y } },
        updateStrategy: { rollingUpdate: { maxSurge: 0 } },
        template: *template,
      },
  }
statefulSet:
  {
    kind: StatefulSet,
    spec:
      {
        replicas: 0,
        selector: { matchLabels: { x: y } },
        ordinals: { start: 1 },
        persistentVolumeClaimRetentionPolicy: { whenScaled: Delete },
        updateStrategy: { rollingUpdate: { partition: 1 } },
        volumeClaimTemplates:
          [
            {
              metadata: { name: v },
              spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } },
            },
          ],
        template:
          {
            metadata: { labels: { x: y } },
            spec: { containers: [{ name: a, image: i, volumeMounts: [{ name: v, mountPath: /v }] }] },
          },
      },
  }
revision: { kind: ControllerRevision, revision: 1, data: { a: b } }
job:
  {
    kind: Job,
    spec:
      {
        managedBy: a.b/c,
        template:
          &jobTemplate {
            metadata: { labels: { x: y } },
            spec: { restartPolicy: Never, containers: [{ name: a, image: i }] },
          },
      },
  }
manualJob:
  {
    kind: Job,
    spec:
      {
        managedBy: a.b/c,
        suspend: true,
        manualSelector: true,
        selector: { matchLabels: { x: y } },
        template: *jobTemplate,
      },
  }
indexedJob:
  {
    kind: Job,
    spec:
      {
        managedBy: a.b/c,
        completionMode: Indexed,
        completions: 3,
        parallelism: 3,
        backoffLimitPerIndex: 1,
        maxFailedIndexes: 1,
        successPolicy: { rules: [{ succeededIndexes: 0-1, succeededCount: 1 }] },
        podFailurePolicy:
          {
            rules:
              [
                { action: FailIndex, onExitCodes: { operator: In, values: [1, 2] } },
                { action: Ignore, onPodConditions: [{ type: X }] },
              ],
          },
        template: *jobTemplate,
      },
  }
cronJob:
  {
    kind: CronJob,
    spec:
      {
        suspend: true,
        schedule: "0 0 1 1 *",
        jobTemplate:
          {
            metadata: { labels: { a: b } },
            spec:
              {
                podFailurePolicy:
                  { rules: [{ action: Ignore, onPodConditions: [{ type: X, status: "True" }] }] },
                template: *jobTemplate,
              },
          },
      },
  }

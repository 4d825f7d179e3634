# The least that each kind takes, so that all its defaults show; then changes that are refused or accepted
# in a create, and in an update. A change gives a value for each path, and null takes a field away.
- object: { kind: ConfigMap }
  refused: [{ metadata.name: A }, { metadata.labels: { a: b c } }, { metadata.annotations: { a b: c } }]
- object: { kind: Secret }
  refused: [{ data: { a/b: "" } }]
- object: { kind: ServiceAccount }
- object: { kind: Namespace }
- object: { kind: Node }
  refused: [{ spec.podCIDRs: [a] }, { spec.taints: [{ key: a }] }]
- object: { kind: Event, involvedObject: { namespace: $ns } }
- object: { kind: Service, spec: { ports: [{ port: 80 }] } }
  accepted: [{ spec.type: NodePort }, { spec.type: LoadBalancer }, { spec.sessionAffinity: ClientIP }]
  updates: [{ spec.type: NodePort }, { spec.clusterIP: null, spec.clusterIPs: null }]
  frozen: [{ spec.clusterIP: None, spec.clusterIPs: [None] }]
- object: { kind: Endpoints }
- object: { kind: LimitRange }
  accepted: [{ spec.limits: [{ type: Container, max: { cpu: 1 } }] }]
- object: { kind: ResourceQuota }
  frozen: [{ spec.scopes: [BestEffort] }]
- object:
    kind: PersistentVolumeClaim
    spec: { accessModes: [ReadWriteOnce], resources: &storage { requests: { storage: 1Gi } } }
  frozen: [{ spec.accessModes: [ReadOnlyMany] }]
- object:
    kind: PersistentVolume
    spec:
      {
        accessModes: [ReadWriteOnce],
        capacity: { storage: 1Gi },
        storageClassName: a,
        hostPath: { path: /a },
      }
  frozen: [{ spec.hostPath.path: /b }]

- object: { kind: Pod, spec: &pod { schedulerName: nobody, containers: &containers [{ name: a, image: a }] } }
  accepted:
    - { spec.containers.0.image: "a:1" }
    - { spec.containers.0.resources.limits: { cpu: 1, memory: 1Gi } }
    - { spec.containers.0.resources.requests: { cpu: 0.15, memory: 2.1Gi } }
    - { spec.hostNetwork: true, spec.containers.0.ports: [{ containerPort: 80 }] }
    - { spec.schedulingGates: [{ name: a }] }
    - { spec.serviceAccount: default }
  refused:
    - { spec.containers: [] }
    - { spec.containers.1: { name: a, image: a } }
    - { spec.containers.0.image: " a" }
    - { spec.containers.0.volumeMounts: [{ name: a, mountPath: /a }] }
    - { spec.containers.0.resources: { limits: { cpu: 1 }, requests: { cpu: 2 } } }
    - { spec.containers.0.readinessProbe: {} }
    - { spec.restartPolicy: Sometimes }
    - { spec.ephemeralContainers: [{ name: b, image: b }] }
  updates:
    - { spec.containers.0.image: b }
    - { spec.activeDeadlineSeconds: 5 }
    - { spec.tolerations.2: { key: a } }
  frozen:
    - { spec.containers.0.args: [a] }
    - { spec.containers.1: { name: b, image: b } }
    - { spec.nodeName: a }
- object:
    { kind: PodTemplate, template: &template { metadata: { labels: &labels { app: $name } }, spec: *pod } }
  refused: [{ template.spec.dnsPolicy: None }]
- object: { kind: ReplicationController, spec: { template: *template } }
  refused: [{ spec.replicas: -1 }, { spec.template: null }, { spec.selector: { a: b } }]
  updates: [{ spec.replicas: 0 }]
- object: { kind: Deployment, spec: &workload { selector: { matchLabels: *labels }, template: *template } }
  accepted: [{ spec.strategy.type: Recreate }]
  refused:
    - { spec.selector: null }
    - { spec.selector: {} }
    - { spec.template.metadata: null }
    - { spec.template.spec.restartPolicy: Never }
    - { spec.strategy.rollingUpdate: { maxSurge: 0, maxUnavailable: 0% } }
    - { spec.minReadySeconds: 600 }
  frozen: [&reselect { spec.selector.matchLabels.a: b, spec.template.metadata.labels.a: b }]
- object: { kind: ReplicaSet, spec: *workload }
  refused: [{ spec.replicas: -1 }, { spec.template.spec.activeDeadlineSeconds: 1 }]
  frozen: [*reselect]
- object: { kind: DaemonSet, spec: *workload }
  accepted: [{ spec.updateStrategy.type: OnDelete }]
  refused: [{ spec.updateStrategy.rollingUpdate.maxSurge: 1 }, { spec.revisionHistoryLimit: -1 }]
  updates: [{ spec.template.spec.containers.0.image: b }, { spec.minReadySeconds: 1 }]
  frozen: [*reselect]
- object: { kind: StatefulSet, spec: *workload }
  accepted:
    [
      {
        spec.volumeClaimTemplates:
          [{ metadata: { name: a }, spec: { accessModes: [ReadWriteOnce], resources: *storage } }],
      },
    ]
  refused: [{ spec.podManagementPolicy: Random }, { metadata.name: a.b }]
  updates: [{ spec.ordinals.start: 1 }]
  frozen: [{ spec.serviceName: a }]
- object: { kind: ControllerRevision, revision: 1, data: { a: b } }
  refused: [{ data: null }, { revision: -1 }]
  frozen: [{ data.a: c }]
- object:
    kind: Job
    spec:
      &job { template: { spec: { schedulerName: nobody, restartPolicy: Never, containers: *containers } } }
  accepted:
    - { spec.parallelism: 0 }
    - { spec.completionMode: Indexed, spec.completions: 2, spec.backoffLimitPerIndex: 1 }
    - { spec.podFailurePolicy.rules: [] }
  refused:
    - { spec.template.spec.restartPolicy: null }
    - { spec.backoffLimitPerIndex: 1 }
    - { spec.selector.matchLabels.a: b }
  updates: [{ spec.parallelism: 0 }]
  frozen: [{ spec.completions: 2 }, { spec.template.spec.containers.0.image: b }]
- object: { kind: CronJob, spec: { schedule: 0 0 1 1 *, jobTemplate: { spec: *job } } }
  accepted:
    [
      { spec.schedule: "@yearly" },
      { spec.timeZone: Europe/Oslo },
      { spec.jobTemplate.spec.podFailurePolicy.rules: [] },
    ]
  refused:
    - { spec.schedule: 60 * * * * }
    - { spec.schedule: TZ=UTC 0 0 1 1 * }
    - { spec.timeZone: Local }
    - { metadata.name: a-name-of-more-than-fifty-two-characters-is-too-long-here }

- object:
    {
      kind: HorizontalPodAutoscaler,
      spec: &scaler { maxReplicas: 2, scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: a } },
    }
  accepted: [{ spec.behavior: {} }]
- object: { kind: HorizontalPodAutoscaler, apiVersion: autoscaling/v1, spec: *scaler }
- object: { kind: PodDisruptionBudget }
- object: { kind: Lease }
- object: { kind: PriorityClass }
  frozen: [{ value: 1 }]
- object: { kind: RuntimeClass, handler: a }
  frozen: [{ handler: b }]
- object: { kind: Ingress, spec: { defaultBackend: { service: { name: a, port: { number: 80 } } } } }
- object: { kind: IngressClass, spec: { controller: example.com/a } }
- object: { kind: NetworkPolicy }
- object: { kind: EndpointSlice, addressType: IPv4 }
- object: { kind: StorageClass, provisioner: a }
- object: { kind: CSIDriver }
- object: { kind: CSINode }
- object: { kind: CSIStorageCapacity, storageClassName: a }
- object: { kind: DeviceClass }
- object: { kind: ResourceClaim }
- object: { kind: ResourceClaimTemplate }

- object: { kind: Role }
  accepted: [{ metadata.name: "Any:Name" }]
  refused:
    - { metadata.name: a/b }
    - { rules: [{}] }
    - { rules: [{ verbs: [get], nonResourceURLs: [/a] }] }
- object: { kind: ClusterRole }
  refused:
    - { aggregationRule: {} }
    - { rules: [{ verbs: [get], nonResourceURLs: [/a], resources: [pods] }] }
- object: { kind: RoleBinding, roleRef: { kind: Role, name: a } }
  accepted: [{ subjects: [{ kind: User, name: a }, { kind: ServiceAccount, name: a }] }]
  refused: [{ roleRef.kind: Pod }, { subjects: [{ kind: Robot }] }]
  frozen: [{ roleRef.name: b }]
- object: { kind: ClusterRoleBinding, roleRef: { kind: ClusterRole, name: a } }
  refused: [{ roleRef.kind: Role }, { subjects: [{ kind: ServiceAccount, name: a }] }]
  frozen: [{ roleRef.name: b }]
- object:
    kind: CertificateSigningRequest
    spec:
      signerName: example.com/a
      usages: [client auth]
      request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBRUZXUVFBSGtHRWxGZEZvWURiNQpyUktVMzFkbUYwOVJTalZFRURweVNqOWJvQUF3QlFZREsyVndBMEVBdzF3TEppME9PTHRhZ2tRcHVGSVhFODNrCnBvZ1l4VCtIQmI2NnpRd1Vvam9vbUJxM3RvOVNIV0pxaW1mRDJIRzAyd0FKbmNFUnBOU3VyR0Y1L0FzUEFRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
  refused:
    [{ spec.request: eA== }, { spec.signerName: a }, { spec.usages: [fun] }, { spec.expirationSeconds: 1 }]
  updates: [{ spec.signerName: example.com/b }]

- object:
    kind: ValidatingWebhookConfiguration
    webhooks: &webhooks
      - name: a.example.com
        clientConfig: { service: { namespace: $ns, name: none } }
        sideEffects: None
        admissionReviewVersions: [v1]
        rules:
          &rules [{ operations: [CREATE], apiGroups: [none.example.com], apiVersions: [v1], resources: [a] }]
  accepted:
    - { webhooks.0.clientConfig: { url: "https://127.0.0.1:1/a" } }
    - { webhooks.0.clientConfig.service.path: /a/b/ }
    - { webhooks.0.rules.0.resources: ["*", a/b] }
  refused:
    - { webhooks.0.name: a.b }
    - { webhooks.0.clientConfig: {} }
    - { webhooks.0.clientConfig: { url: "http://127.0.0.1:1/?a#b" } }
    - { webhooks.0.clientConfig.service: { port: 0, path: a//B } }
    - { webhooks.0.sideEffects: Some, webhooks.0.timeoutSeconds: 31, webhooks.0.failurePolicy: a }
    - { webhooks.0.sideEffects: null, webhooks.0.matchPolicy: a, webhooks.0.admissionReviewVersions: null }
    - { webhooks.0.admissionReviewVersions: [v9, v9] }
    - { webhooks.0.rules: [{}] }
    - { webhooks.0.rules.0.operations: ["*", GET], webhooks.0.rules.0.scope: a }
    - { webhooks.0.rules.0.resources: ["a/*", a/b, "*", b] }
    - { webhooks.0.objectSelector: { matchLabels: { a b: c } } }
    - { webhooks.0.matchConditions: [{ name: a, expression: "1" }, { name: a, expression: params == 1 }, {}] }
  updates: [{ webhooks.0.timeoutSeconds: 3 }]
- object: { kind: MutatingWebhookConfiguration, webhooks: *webhooks }
  refused: [{ webhooks.0.reinvocationPolicy: Always }]
- object:
    kind: ValidatingAdmissionPolicy
    spec: { matchConstraints: { resourceRules: *rules }, validations: [{ expression: "true" }] }
  accepted:
    - { spec.validations: null, spec.auditAnnotations: [{ key: a, valueExpression: "'b'" }] }
    - { spec.validations.0.expression: "true &&\ntrue" }
  refused:
    - { spec: {} }
    - { spec.matchConstraints: {}, spec.paramKind: {} }
    - { spec.paramKind: { apiVersion: a/b/c, kind: a b } }
    - { spec.validations: [{}, { expression: params == 1, message: "a\nb", reason: Gone }] }
    - { spec.validations.0.messageExpression: "authorizer.path('/').check('get').reason()" }
    - { spec.validations.0.expression: request.none == 1 }
    - { spec.variables: [{ name: a-b, expression: variables.c }, { name: c, expression: "1" }] }
    - { spec.auditAnnotations: [{ key: a, valueExpression: "1" }, { key: a }] }
- object: { kind: ValidatingAdmissionPolicyBinding, spec: { policyName: none, validationActions: [Deny] } }
  accepted: [{ spec.matchResources: {} }]
  refused:
    - { spec: {} }
    - { spec.validationActions: [Deny, Warn, Warn, Other] }
    - { spec.paramRef: {} }
    - { spec.paramRef: { name: a/b, selector: {}, parameterNotFoundAction: a } }
- object:
    kind: APIService
    metadata: { name: v1.$name.example.com }
    spec: { group: $name.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1 }
  accepted: [{ spec.service: { namespace: a, name: b } }]
  refused:
    - { spec.version: "1", spec.groupPriorityMinimum: 0, spec.versionPriority: 1001 }
    - { spec.caBundle: YQ==, spec.insecureSkipTLSVerify: true }
    - { spec.service: { port: 0 }, spec.caBundle: YQ==, spec.insecureSkipTLSVerify: true }

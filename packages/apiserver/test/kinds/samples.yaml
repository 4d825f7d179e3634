# A valid object of each kind, with most of its fields in use. The tests change one thing at a time.
configMap: { kind: ConfigMap, data: { a.txt: x }, binaryData: { b: eA== } }
frozenConfigMap: { kind: ConfigMap, immutable: true, data: { a: x }, binaryData: { b: eA== } }
secret: { kind: Secret, data: { a: eA== }, stringData: { b: text } }
tlsSecret: { kind: Secret, type: kubernetes.io/tls, immutable: true, data: { tls.crt: eA==, tls.key: eA== } }
dockerSecret: { kind: Secret, type: kubernetes.io/dockerconfigjson, stringData: { .dockerconfigjson: "{}" } }
serviceAccount:
  kind: ServiceAccount
  secrets: [{ name: a, namespace: b }]
  imagePullSecrets: [{ name: c }]
  automountServiceAccountToken: false
namespace: { kind: Namespace, spec: { finalizers: [example.com/keep] }, status: { phase: Active } }
node:
  kind: Node
  spec:
    podCIDR: 10.1.0.0/24
    podCIDRs: [10.1.0.0/24, "fd00::/64"]
    providerID: cloud://1
    unschedulable: true
    taints: [{ key: a, value: b, effect: NoSchedule }]
  status:
    capacity: { cpu: 1500u, pods: "110", example.com/gpu: "1" }
    addresses: [{ type: InternalIP, address: 10.0.0.1 }]
    conditions: [{ type: Ready, status: "True" }]
    nodeInfo: { kubeletVersion: v1.34.0, osImage: illumos, swap: { capacity: 1 } }
lease:
  kind: Lease
  spec: { holderIdentity: a, leaseDurationSeconds: 15, leaseTransitions: 1, strategy: OldestEmulationVersion }
event:
  kind: Event
  involvedObject: { kind: Pod, name: web, namespace: kinds, fieldPath: "spec.containers{a}" }
  reason: Started
  message: It runs
  type: Normal
  count: 2
  source: { component: agent, host: a }
newStyleEvent:
  kind: Event
  involvedObject: { kind: Pod, name: web, namespace: kinds }
  eventTime: "2020-01-01T00:00:00.000001Z"
  reportingComponent: example.com/agent
  reportingInstance: a
  action: Start
  reason: Started
  message: It runs
eventsV1Event:
  kind: Event
  apiVersion: events.k8s.io/v1
  regarding: { kind: Pod, name: web, namespace: kinds }
  related: { kind: Node, name: a }
  eventTime: "2020-01-01T00:00:00.000001Z"
  series: { count: 2, lastObservedTime: "2020-01-01T00:00:01.000001Z" }
  reportingController: example.com/agent
  reportingInstance: a
  action: Start
  reason: Started
  note: It runs
  type: Normal

service:
  kind: Service
  spec:
    selector: { app: web }
    ports:
      - { name: http, port: 80, targetPort: web, appProtocol: http }
      - { name: dns, port: 53, protocol: UDP }
    externalIPs: [192.0.2.1]
    sessionAffinity: ClientIP
    sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } }
    internalTrafficPolicy: Local
    trafficDistribution: PreferClose
fixedService:
  kind: Service
  spec:
    type: NodePort
    clusterIP: 10.96.0.77
    clusterIPs: [10.96.0.77]
    ipFamilies: [IPv4]
    ipFamilyPolicy: SingleStack
    ports: [{ port: 80, nodePort: 30077 }]
headlessService: { kind: Service, spec: { clusterIP: None } }
externalService: { kind: Service, spec: { type: ExternalName, externalName: example.com. } }
balancedService:
  kind: Service
  spec:
    type: LoadBalancer
    externalTrafficPolicy: Local
    healthCheckNodePort: 30078
    loadBalancerClass: example.com/lb
    loadBalancerSourceRanges: [192.0.2.0/24]
    allocateLoadBalancerNodePorts: true
    ports: [{ port: 80 }]
  status:
    loadBalancer: { ingress: [{ ip: 192.0.2.1, ipMode: Proxy }, { hostname: lb.example.com }] }
    conditions: &conditions
      - { type: Ready, status: "True", reason: Fine, message: x, lastTransitionTime: "2020-01-01T00:00:00Z" }
endpoints:
  kind: Endpoints
  subsets:
    - addresses: [{ ip: 10.1.0.1, hostname: a, nodeName: a }, { ip: "fd00::1" }]
      notReadyAddresses: [{ ip: 10.1.0.2 }]
      ports: [{ name: a, port: 80, appProtocol: http }, { name: b, port: 81, protocol: UDP }]
endpointSlice:
  kind: EndpointSlice
  addressType: IPv4
  endpoints:
    - addresses: [10.1.0.1]
      hostname: a
      nodeName: a
      zone: a
      deprecatedTopology: { a: b }
      hints: { forZones: [{ name: a }], forNodes: [{ name: a }] }
  ports: [{ port: 80 }, { name: b, port: 81, protocol: UDP, appProtocol: http }]
namedSlice: { kind: EndpointSlice, addressType: FQDN, endpoints: [{ addresses: [a.example.com] }] }
ingress:
  kind: Ingress
  spec:
    ingressClassName: main
    defaultBackend: { resource: { apiGroup: example.com, kind: Bucket, name: a } }
    tls: [{ hosts: [a.example.com], secretName: a }]
    rules:
      - host: "*.example.com"
        http:
          paths:
            - { path: /a, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }
            - {
                path: /b,
                pathType: ImplementationSpecific,
                backend: { service: { name: b, port: { name: b } } },
              }
  status: { loadBalancer: { ingress: [{ ip: 192.0.2.1 }, { hostname: lb.example.com }] } }
ingressClass:
  kind: IngressClass
  spec:
    controller: example.com/ingress
    parameters: { apiGroup: example.com, kind: Settings, name: a, scope: Namespace, namespace: a }
networkPolicy:
  kind: NetworkPolicy
  spec:
    podSelector: { matchLabels: { app: web } }
    policyTypes: [Ingress, Egress]
    ingress:
      - ports: [{ port: 80, endPort: 90 }, { port: http, protocol: UDP }]
        from: [{ podSelector: {}, namespaceSelector: { matchLabels: { a: b } } }]
    egress: [{ to: [{ ipBlock: { cidr: 10.0.0.0/8, except: [10.1.0.0/16] } }] }]
ipAddress:
  kind: IPAddress
  metadata: { name: "2001:db8::1" }
  spec: { parentRef: { group: example.com, resource: things, namespace: a, name: b } }
serviceCidr:
  kind: ServiceCIDR
  spec: { cidrs: [10.200.0.0/24, "fd00:1::/112"] }
  status: { conditions: *conditions }

limitRange:
  kind: LimitRange
  spec:
    limits:
      - type: Container
        min: { cpu: 100m, memory: 1Mi }
        max: { cpu: "2", example.com/gpu: "1" }
        default: { cpu: "1" }
        defaultRequest: { cpu: 500m }
        maxLimitRequestRatio: { cpu: "4" }
      - { type: Pod, max: { memory: 1Gi } }
      - { type: PersistentVolumeClaim, min: { storage: 1Gi } }
resourceQuota:
  kind: ResourceQuota
  spec:
    hard: { pods: "10", limits.cpu: "2", count/jobs.batch: "1" }
    scopes: [NotBestEffort]
    scopeSelector: { matchExpressions: [{ scopeName: PriorityClass, operator: In, values: [high] }] }
  status: { hard: { pods: "10", limits.cpu: "2" }, used: { pods: "1" } }
priorityClass: { kind: PriorityClass, value: 100, description: x, preemptionPolicy: Never }
disruptionBudget:
  kind: PodDisruptionBudget
  spec:
    minAvailable: 50%
    selector: { matchExpressions: [{ key: app, operator: In, values: [web] }] }
    unhealthyPodEvictionPolicy: AlwaysAllow
  status:
    { disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1, expectedPods: 2, conditions: *conditions }
runtimeClass:
  kind: RuntimeClass
  handler: zones
  overhead: { podFixed: { cpu: 1500u, memory: 1Mi } }
  scheduling:
    nodeSelector: { a: b }
    tolerations: [{ key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 1 }]
autoscaler:
  kind: HorizontalPodAutoscaler
  spec:
    scaleTargetRef: &target { apiVersion: apps/v1, kind: Deployment, name: web }
    minReplicas: 2
    maxReplicas: 5
    metrics:
      - {
          type: Pods,
          pods:
            {
              metric: &metric { name: a, selector: { matchLabels: { a: b } } },
              target: &average { type: AverageValue, averageValue: 1k },
            },
        }
      - {
          type: Object,
          object: { describedObject: *target, metric: *metric, target: { type: Value, value: "5" } },
        }
      - { type: External, external: { metric: *metric, target: *average } }
      - { type: ContainerResource, containerResource: { name: memory, container: a, target: *average } }
      - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 60 } } }
    behavior:
      scaleDown:
        stabilizationWindowSeconds: 60
        selectPolicy: Min
        tolerance: 100m
        policies: [{ type: Pods, value: 1, periodSeconds: 30 }]
  status:
    currentReplicas: 2
    desiredReplicas: 3
    currentMetrics:
      - { type: Pods, pods: { metric: *metric, current: { averageValue: "900" } } }
      - { type: Object, object: { describedObject: *target, metric: *metric, current: { value: "4" } } }
      - { type: External, external: { metric: *metric, current: { averageValue: "4" } } }
      - { type: Resource, resource: { name: cpu, current: { averageUtilization: 70, averageValue: 70m } } }
    conditions: *conditions
autoscalerV1:
  kind: HorizontalPodAutoscaler
  apiVersion: autoscaling/v1
  spec: { scaleTargetRef: *target, maxReplicas: 5, targetCPUUtilizationPercentage: 60 }
  status: { currentReplicas: 2, desiredReplicas: 3, currentCPUUtilizationPercentage: 70 }

claim:
  kind: PersistentVolumeClaim
  spec:
    accessModes: [ReadWriteOnce]
    selector: { matchLabels: { a: b } }
    resources: { requests: { storage: 2Gi } }
    storageClassName: fast
    volumeAttributesClassName: gold
    dataSource: { kind: PersistentVolumeClaim, name: other }
  status:
    phase: Pending
    accessModes: [ReadWriteOnce]
    capacity: { storage: 1Gi }
    allocatedResources: { storage: 1Gi }
    allocatedResourceStatuses: { storage: NodeResizePending }
populatedClaim:
  kind: PersistentVolumeClaim
  spec:
    accessModes: [ReadWriteOncePod]
    resources: { requests: { storage: 2Gi } }
    volumeName: a
    dataSourceRef: { apiGroup: example.com, kind: Backup, name: a }
  status: { phase: Bound, accessModes: [ReadWriteOncePod], capacity: { storage: 1Gi } }
localVolume:
  kind: PersistentVolume
  spec:
    capacity: { storage: 1Gi }
    accessModes: [ReadWriteOnce, ReadOnlyMany]
    persistentVolumeReclaimPolicy: Delete
    storageClassName: fast
    local: { path: /data }
    nodeAffinity:
      {
        required:
          &nodes { nodeSelectorTerms: [{ matchExpressions: [{ key: a, operator: In, values: [b] }] }] },
      }
csiVolume:
  kind: PersistentVolume
  spec:
    capacity: { storage: 1Gi }
    accessModes: [ReadWriteOnce]
    volumeMode: Block
    volumeAttributesClassName: gold
    csi:
      driver: disk.example.com
      volumeHandle: a
      controllerPublishSecretRef: &secret { name: a, namespace: b }
      controllerExpandSecretRef: *secret
      nodeStageSecretRef: *secret
storageClass:
  kind: StorageClass
  provisioner: example.com/disk
  parameters: { a: b }
  reclaimPolicy: Retain
  volumeBindingMode: WaitForFirstConsumer
  mountOptions: [ro]
  allowedTopologies: [{ matchLabelExpressions: [{ key: zone, values: [a] }] }]
attributesClass: { kind: VolumeAttributesClass, driverName: disk.example.com, parameters: { a: b } }
csiDriver:
  kind: CSIDriver
  spec:
    attachRequired: false
    fsGroupPolicy: File
    volumeLifecycleModes: [Ephemeral]
    tokenRequests: [{ audience: a, expirationSeconds: 600 }]
    nodeAllocatableUpdatePeriodSeconds: 60
csiNode:
  kind: CSINode
  spec: { drivers: [{ name: disk.example.com, nodeID: a, topologyKeys: [zone], allocatable: { count: 1 } }] }
storageCapacity:
  kind: CSIStorageCapacity
  storageClassName: fast
  nodeTopology: { matchLabels: { zone: a } }
  capacity: 1Ti
  maximumVolumeSize: 1Gi
attachment:
  kind: VolumeAttachment
  spec: { attacher: disk.example.com, nodeName: a, source: { persistentVolumeName: a } }
  status: { attached: true, attachmentMetadata: { a: b }, detachError: { message: x, errorCode: 1 } }
inlineAttachment:
  kind: VolumeAttachment
  spec:
    attacher: disk.example.com
    nodeName: a
    source: { inlineVolumeSpec: { accessModes: [ReadWriteOnce], csi: { driver: a, volumeHandle: a } } }

deviceClass:
  kind: DeviceClass
  spec:
    selectors: &selectors [{ cel: { expression: "true" } }]
    config: [{ opaque: &opaque { driver: gpu.example.com, parameters: { a: b } } }]
    extendedResourceName: example.com/gpu
deviceClaim:
  kind: ResourceClaim
  spec:
    devices:
      requests:
        - {
            name: a,
            exactly: { deviceClassName: gpu, selectors: *selectors, count: 2, tolerations: [{ key: a }] },
          }
        - { name: b, firstAvailable: [{ name: big, deviceClassName: gpu, allocationMode: All }] }
      constraints: [{ requests: [a, b/big], matchAttribute: example.com/model }]
      config: [{ requests: [a], opaque: *opaque }]
  status:
    allocation:
      nodeSelector: *nodes
      devices:
        results: [{ request: a, driver: gpu.example.com, pool: a/b, device: c }]
        config: [{ source: FromClaim, requests: [a], opaque: *opaque }]
    reservedFor: [{ resource: pods, name: a, uid: a }]
    devices:
      - driver: gpu.example.com
        pool: a/b
        device: c
        conditions: *conditions
        data: { a: b }
        networkData: { interfaceName: a, ips: [10.1.0.1/24], hardwareAddress: a }
deviceClaimTemplate:
  kind: ResourceClaimTemplate
  spec:
    metadata: { labels: { a: b }, annotations: { a: b } }
    spec: { devices: { requests: [{ name: a, exactly: { deviceClassName: gpu } }] } }
deviceSlice:
  kind: ResourceSlice
  spec:
    driver: gpu.example.com
    pool: { name: a, generation: 1, resourceSliceCount: 1 }
    nodeSelector: *nodes
    devices:
      - name: a
        attributes: { model: { string: a }, example.com/firmware: { version: 1.2.3 }, index: { int: 0 } }
        capacity: { memory: { value: 1Gi } }
        taints: [{ key: a, effect: NoSchedule }]

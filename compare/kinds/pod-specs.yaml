# Pod specs that between them use nearly every field.
basic:
  {
    containers:
      [
        {
          name: a,
          image: i,
          ports: [{ name: web, containerPort: 80, hostPort: 80 }],
          resources: { limits: { cpu: 2, memory: 1Gi }, requests: { cpu: 1 } },
          resizePolicy: [{ resourceName: cpu, restartPolicy: RestartContainer }],
        },
      ],
    initContainers: [{ name: b, image: i }, { name: c, image: i, restartPolicy: Always }],
  }
env:
  {
    containers:
      [
        {
          name: a,
          image: i,
          envFrom: [{ configMapRef: { name: c } }, { secretRef: { name: s } }],
          env:
            [
              { name: A, value: b },
              { name: B, valueFrom: { fieldRef: { fieldPath: metadata.name } } },
              { name: C, valueFrom: { resourceFieldRef: { resource: limits.cpu } } },
              { name: D, valueFrom: { configMapKeyRef: { name: c, key: k } } },
              { name: E, valueFrom: { secretKeyRef: { name: c, key: k } } },
            ],
        },
      ],
  }
probes:
  {
    containers:
      [
        {
          name: a,
          image: i,
          livenessProbe: { exec: { command: [x] } },
          readinessProbe: { httpGet: { port: 80, httpHeaders: [{ name: A, value: b }] } },
          startupProbe: { grpc: { port: 80 } },
          lifecycle: { postStart: { tcpSocket: { port: 80 } }, preStop: { sleep: { seconds: 5 } } },
        },
      ],
  }
mounts:
  {
    volumes:
      [
        { name: v, emptyDir: {} },
        { name: x, persistentVolumeClaim: { claimName: c } },
        { name: h, hostPath: { path: /a } },
      ],
    containers:
      [
        {
          name: a,
          image: i,
          volumeMounts:
            [
              { name: v, mountPath: /a.b, subPath: s, readOnly: true, recursiveReadOnly: Enabled },
              { name: h, mountPath: /h },
            ],
          volumeDevices: [{ name: x, devicePath: /d }],
        },
      ],
  }
files:
  {
    containers: [{ name: a, image: i }],
    volumes:
      [
        { name: s, secret: { secretName: s, items: [{ key: k, path: p }] } },
        { name: c, configMap: { name: c, items: [{ key: k, path: p }] } },
        {
          name: d,
          downwardAPI:
            {
              items:
                [
                  { path: p, fieldRef: { fieldPath: metadata.labels } },
                  { path: q, resourceFieldRef: { containerName: a, resource: limits.memory } },
                ],
            },
        },
        {
          name: p,
          projected:
            {
              sources:
                [
                  { secret: { name: s, items: [{ key: k, path: x }] } },
                  { configMap: { name: s, items: [{ key: k, path: y }] } },
                  { downwardAPI: { items: [{ path: z, fieldRef: { fieldPath: metadata.name } }] } },
                  { serviceAccountToken: { path: t } },
                ],
            },
        },
      ],
  }
storage1:
  {
    containers: [{ name: a, image: i }],
    volumes:
      [
        { name: a, gitRepo: { repository: r } },
        { name: b, gcePersistentDisk: { pdName: p } },
        { name: c, awsElasticBlockStore: { volumeID: v } },
        { name: d, nfs: { server: s, path: /p } },
        { name: e, iscsi: { targetPortal: t, iqn: "iqn.2001-04.com.example:x", lun: 0 } },
        { name: f, glusterfs: { endpoints: e, path: p } },
        { name: g, flocker: { datasetName: d } },
        { name: h, rbd: { monitors: [m], image: i } },
        { name: i, cinder: { volumeID: v } },
        { name: j, cephfs: { monitors: [m] } },
      ],
  }
storage2:
  {
    containers: [{ name: a, image: i }],
    volumes:
      [
        { name: a, quobyte: { registry: "a:1", volume: v } },
        { name: b, fc: { targetWWNs: [w], lun: 1 } },
        { name: c, flexVolume: { driver: d } },
        { name: d, azureFile: { secretName: s, shareName: s } },
        { name: e, vsphereVolume: { volumePath: p } },
        { name: f, photonPersistentDisk: { pdID: p } },
        { name: g, portworxVolume: { volumeID: v } },
        { name: h, azureDisk: { diskName: d, diskURI: "https://x" } },
        { name: i, storageos: { volumeName: v } },
        { name: j, scaleIO: { gateway: g, system: s, volumeName: v, secretRef: { name: s } } },
        { name: k, csi: { driver: d, nodePublishSecretRef: { name: s } } },
      ],
  }
ephemeral:
  {
    containers: [{ name: a, image: i }],
    volumes:
      [
        {
          name: e,
          ephemeral:
            {
              volumeClaimTemplate:
                {
                  metadata: { labels: { a: b } },
                  spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } },
                },
            },
        },
      ],
  }
security:
  {
    securityContext:
      {
        sysctls: [{ name: net.a, value: "1" }, { name: kernel.shmmax, value: "1" }],
        seccompProfile: { type: RuntimeDefault },
        appArmorProfile: { type: Localhost, localhostProfile: p },
        windowsOptions: { runAsUserName: u },
      },
    shareProcessNamespace: true,
    containers:
      [
        {
          name: a,
          image: i,
          securityContext:
            {
              allowPrivilegeEscalation: false,
              capabilities: { add: [X] },
              seccompProfile: { type: Localhost, localhostProfile: p },
              appArmorProfile: { type: Unconfined },
            },
        },
      ],
  }
windows:
  {
    os: { name: windows },
    securityContext: { runAsNonRoot: true },
    containers: [{ name: a, image: i, securityContext: { runAsNonRoot: true } }],
  }
linux:
  {
    os: { name: linux },
    hostUsers: false,
    securityContext: { fsGroup: 1 },
    containers: [{ name: a, image: i, securityContext: { procMount: Unmasked } }],
  }
host: { hostNetwork: true, containers: [{ name: a, image: i, ports: [{ containerPort: 80 }] }] }
nodes:
  {
    containers: [{ name: a, image: i }],
    tolerations: [{ key: k, value: v, effect: NoExecute, tolerationSeconds: 5 }, { operator: Exists }],
    schedulingGates: [{ name: g }],
    readinessGates: [{ conditionType: c }],
    affinity:
      {
        nodeAffinity:
          {
            requiredDuringSchedulingIgnoredDuringExecution:
              {
                nodeSelectorTerms:
                  [
                    {
                      matchExpressions:
                        [{ key: k, operator: In, values: [v] }, { key: k, operator: Gt, values: ["1"] }],
                      matchFields: [{ key: metadata.name, operator: In, values: [n] }],
                    },
                  ],
              },
            preferredDuringSchedulingIgnoredDuringExecution:
              [{ weight: 1, preference: { matchExpressions: [{ key: k, operator: In, values: [v] }] } }],
          },
      },
  }
pods:
  {
    containers: [{ name: a, image: i }],
    topologySpreadConstraints:
      [
        {
          maxSkew: 1,
          topologyKey: z,
          whenUnsatisfiable: DoNotSchedule,
          labelSelector: { matchLabels: { x: b } },
          matchLabelKeys: [app],
        },
      ],
    affinity:
      {
        podAffinity:
          {
            requiredDuringSchedulingIgnoredDuringExecution:
              [
                {
                  topologyKey: z,
                  matchLabelKeys: [app],
                  mismatchLabelKeys: [x],
                  labelSelector: { matchExpressions: [{ key: x, operator: In, values: [v] }] },
                },
              ],
          },
        podAntiAffinity:
          {
            preferredDuringSchedulingIgnoredDuringExecution:
              [{ weight: 1, podAffinityTerm: { topologyKey: z } }],
          },
      },
  }
dns:
  {
    containers: [{ name: a, image: i }],
    dnsPolicy: None,
    dnsConfig: { nameservers: [1.1.1.1, 1.1.1.2, 1.1.1.3], searches: [a.b.], options: [{ name: n }] },
    hostAliases: [{ ip: 1.1.1.1, hostnames: [h] }],
  }
claims:
  {
    resourceClaims: [{ name: c, resourceClaimName: c }],
    resources: { limits: { cpu: 4, memory: 1Gi } },
    containers:
      [{ name: a, image: i, resources: { requests: { cpu: 1 }, limits: { cpu: 2 }, claims: [{ name: c }] } }],
  }

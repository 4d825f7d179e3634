claim:
  gets its defaults:
    stored: { spec.volumeMode: Filesystem, spec.dataSourceRef.name: other, status: { phase: Pending } }
    row: sample|Pending||||fast|gold|2m|Filesystem
  asks for space and a mode:
    { set: { spec: {} }, refused: [Required spec.accessModes, "Required spec.resources[storage]"] }
  one pod excludes the others:
    { set: { spec.accessModes.1: ReadWriteOncePod }, refused: [Forbidden spec.accessModes] }
  an unknown source is dropped: { set: { spec.dataSource.kind: Backup }, stored: { spec.dataSource: null } }
  its sources agree:
    { set: { spec.dataSourceRef: { kind: PersistentVolumeClaim, name: third } }, refused: [Invalid spec] }
  is bound: { update: { spec.volumeName: a }, stored: { spec.volumeName: a } }
  does not grow before that: { update: { spec.resources.requests.storage: 3Gi }, refused: [Forbidden spec] }
  its size may be spelled otherwise:
    {
      update: { spec.resources.requests.storage: "2147483648" },
      stored: { spec.resources.requests.storage: "2147483648" },
    }
  keeps its class: { update: { spec.storageClassName: slow }, refused: [Forbidden spec] }
  gets a class late:
    {
      set: { spec.storageClassName: null },
      update: { spec.storageClassName: slow },
      stored: { spec.storageClassName: slow },
    }
populatedClaim:
  shows its volume: { status: {}, row: sample|Bound|a|1Gi|RWOP||<unset>|2m|Filesystem }
  takes a resize back:
    {
      status: {},
      update: { spec.resources.requests.storage: 1536Mi },
      stored: { spec.resources.requests.storage: 1536Mi },
    }
  does not shrink:
    {
      status: {},
      update: { spec.resources.requests.storage: 1Gi },
      refused: [Forbidden spec.resources.requests.storage],
    }
localVolume:
  shows itself: { row: "sample|1Gi|RWO,ROX|Delete|Pending||fast|<unset>||2m|Filesystem" }
  is on a node: { set: { spec.nodeAffinity: null }, refused: [Required spec.nodeAffinity] }
  has one source: { set: { spec.hostPath.path: /a }, refused: [Forbidden spec.local] }
  the host's root is not recycled:
    set: { spec.local: null, spec.hostPath.path: //, spec.persistentVolumeReclaimPolicy: Recycle }
    refused: [Forbidden spec.persistentVolumeReclaimPolicy]
  keeps its source: { update: { spec.local.path: /other }, refused: [Forbidden spec.persistentvolumesource] }
csiVolume:
  its secrets have a namespace:
    set: { spec.csi.controllerPublishSecretRef: { name: a } }
    refused: [Required spec.csi.controllerPublishSecretRef.namespace]
  gets the secret for expansion late:
    set: { spec.csi.controllerExpandSecretRef: null }
    update: { spec.csi.controllerExpandSecretRef: { name: a, namespace: b } }
    stored: { spec.csi.controllerExpandSecretRef.name: a }
storageClass:
  gets its defaults:
    set:
      {
        reclaimPolicy: null,
        volumeBindingMode: null,
        metadata.annotations: { storageclass.kubernetes.io/is-default-class: "true" },
      }
    row: sample (default)|example.com/disk|Delete|Immediate|false|2m
  keeps its parameters: { update: { parameters.a: c }, refused: [Forbidden parameters] }
  its topologies differ:
    set: { allowedTopologies.1: { matchLabelExpressions: [{ key: zone, values: [a] }] } }
    refused: ["Duplicate allowedTopologies[1].matchLabelExpressions"]
attributesClass:
  has parameters: { set: { parameters: null }, refused: [Required parameters] }
csiDriver:
  gets its defaults: { set: { spec: {} }, row: sample|true|false|false|<unset>|false|Persistent|2m }
  counts generations from 0: { update: { spec.podInfoOnMount: true }, stored: { metadata.generation: 1 } }
  keeps its modes:
    { update: { spec.volumeLifecycleModes: [Persistent] }, refused: [Invalid spec.volumeLifecycleModes] }
csiNode:
  gains a driver: { update: { spec.drivers.1: { name: b, nodeID: b } }, row: sample|2|2m }
  keeps a driver as it is: { update: { spec.drivers.0.nodeID: b }, refused: [Invalid spec.drivers] }
storageCapacity:
  keeps its class: { update: { storageClassName: slow, capacity: "1" }, refused: [Invalid storageClassName] }
attachment:
  its status changes alone:
    {
      status: { metadata.labels.a: b },
      stored: { metadata.labels: null },
      row: sample|disk.example.com|a|a|true|2m,
    }
  keeps its spec: { update: { spec.nodeName: b }, refused: [Invalid spec] }
inlineAttachment:
  has no capacity:
    {
      set: { spec.source.inlineVolumeSpec.capacity.storage: "1" },
      refused: [Forbidden spec.source.inlineVolumeSpec.capacity],
    }

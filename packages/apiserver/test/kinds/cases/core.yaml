configMap:
  counts both kinds of key: { row: sample|2|2m }
  a key is a file name:
    { set: { data: { a/b: x, ..a: x } }, refused: ["Invalid data[a/b]", "Invalid data[..a]"] }
  a key is text or binary: { set: { data: { b: x } }, refused: ["Invalid data[b]"] }
  a finalizer has a domain:
    { set: { metadata.finalizers: [plain] }, refused: ["Invalid metadata.finalizers[0]"] }
frozenConfigMap:
  keeps its data: { update: { data.a: y, binaryData: null }, refused: [Forbidden data, Forbidden binaryData] }
  stays immutable: { update: { immutable: false }, refused: [Forbidden immutable] }
  can be labelled: { update: { metadata.labels.a: b }, stored: { metadata.labels.a: b } }
secret:
  takes in its stringData:
    { stored: { type: Opaque, data.b: dGV4dA==, stringData: null }, row: sample|Opaque|2|2m }
  stringData wins: { set: { stringData: { a: y } }, stored: { data.a: eQ== } }
  keeps its type: { update: { type: other }, refused: [Invalid type] }
  for TLS: { set: { type: kubernetes.io/tls }, refused: ["Required data[tls.crt]", "Required data[tls.key]"] }
  for SSH: { set: { type: kubernetes.io/ssh-auth }, refused: ["Required data[ssh-privatekey]"] }
  for a login:
    {
      set: { type: kubernetes.io/basic-auth },
      refused: ["Required data[username]", "Required data[password]"],
    }
  for a token:
    set: { type: kubernetes.io/service-account-token }
    refused: ["Required metadata.annotations[kubernetes.io/service-account.name]"]
dockerSecret:
  holds JSON:
    { set: { stringData: { .dockerconfigjson: "[" } }, refused: ["Invalid data[.dockerconfigjson]"] }
serviceAccount:
  keeps only its secrets' names: { stored: { secrets: [{ name: a }] }, row: sample|1|2m }
namespace:
  gets a finalizer and its name as a label:
    stored:
      spec.finalizers: [example.com/keep, kubernetes]
      metadata.labels: { kubernetes.io/metadata.name: sample }
    row: sample|Active|2m
  an update leaves its finalizers: { update: { spec: null }, stored: { spec.finalizers.1: kubernetes } }
  its name has no dot: { set: { metadata.name: a.b }, refused: [Invalid metadata.name] }
  terminates only when deleted: { status: { status.phase: Terminating }, refused: [Invalid status.Phase] }
node:
  offers all it has: { stored: { status.allocatable.cpu: 2m, status.allocatable.pods: "110" } }
  shows its roles:
    set: { metadata.labels: { node-role.kubernetes.io/web: "", kubernetes.io/role: db } }
    row: sample|Ready,SchedulingDisabled|db,web|2m|v1.34.0|10.0.0.1|<none>|illumos|<unknown>|<unknown>
  the older range wins: { set: { spec.podCIDR: 10.2.0.0/24 }, stored: { spec.podCIDRs: [10.2.0.0/24] } }
  one range for each family: { set: { spec.podCIDRs.1: 10.2.0.0/24 }, refused: [Invalid spec.podCIDRs] }
  gets a range late:
    set: { spec.podCIDR: null, spec.podCIDRs: null }
    update: { spec.podCIDRs: [10.2.0.0/24] }
    stored: { spec.podCIDR: 10.2.0.0/24 }
  keeps its range and provider:
    update: { spec.podCIDR: 10.2.0.0/24, spec.providerID: other }
    refused: [Forbidden spec.podCIDRs, Forbidden spec.providerID]
  taints differ:
    { set: { spec.taints.1: { key: a, effect: NoSchedule } }, refused: ["Duplicate metadata.taints[1]"] }
  pods are whole:
    {
      status: { status.capacity.pods: 1500m, status.allocatable: { cpu: "1" } },
      refused: [Invalid status.capacity.pods],
    }
lease:
  shows its holder: { row: sample|a|2m }
  lasts a while: { set: { spec.leaseDurationSeconds: 0 }, refused: [Invalid spec.leaseDurationSeconds] }
  takes any finalizer: { set: { metadata.finalizers: [plain] }, stored: { metadata.finalizers: [plain] } }
event:
  shows what happened:
    { row: "<unknown>|Normal|Started|pod/web|spec.containers{a}|agent, a|It runs|<unknown>|2|sample" }
  lives beside its object:
    { set: { involvedObject.namespace: other }, refused: [Invalid involvedObject.namespace] }
  may be named after a Role: { set: { metadata.name: "system:a.1" }, stored: { metadata.name: "system:a.1" } }
newStyleEvent:
  says who did what:
    { set: { action: null, reportingInstance: null }, refused: [Required action, Required reportingInstance] }
eventsV1Event:
  has a time and a type: { set: { eventTime: null, type: Odd }, refused: [Required eventTime, Invalid type] }
  has no deprecated fields:
    set: { deprecatedCount: 1, deprecatedSource: { host: a } }
    refused: [Invalid count, Invalid source]
  a series has two: { set: { series.count: 1 }, refused: [Invalid series.count] }
  its series grows: { update: { series.count: 3 }, stored: { series.count: 3, note: It runs } }
  the rest stays:
    { update: { note: other, regarding.name: other }, refused: [Invalid message, Invalid involvedObject] }

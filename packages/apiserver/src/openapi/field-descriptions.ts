type Descriptions = Record<string, string>;

export const FIELDS_OF_ANY_KIND: Descriptions = {
  apiVersion: "The API group and version that this object is written in.",
  kind: "What sort of object this is.",
  metadata: "Its name, labels and the other things that every object has.",
  spec: "What is wanted.",
  status: "What was last observed. The cluster writes it.",
};

const WORKLOAD: Descriptions = {
  replicas: "How many pods to run. The default is 1.",
  selector: "Which pods are its own. It must match the template's labels, and can't change.",
  template: "The pattern for its pods.",
  minReadySeconds: "How long a pod must stay ready before it counts as available.",
};

const ROLLING_WORKLOAD: Descriptions = {
  ...WORKLOAD,
  revisionHistoryLimit: "How many old versions to keep for rollbacks.",
};

export const FIELDS: Record<string, Descriptions> = {
  ObjectMeta: {
    name: "Unique for the kind within its namespace. It can't change.",
    generateName: "A prefix from which the server makes a name, if none is given.",
    namespace: "The namespace that holds the object, where its kind has one.",
    uid: "Tells this object from any other that ever has its name.",
    resourceVersion: "Changes with every write. An update that gives an older one fails with a conflict.",
    generation: "Counts the changes to what is wanted.",
    creationTimestamp: "When the object was made.",
    deletionTimestamp: "Set once deletion has been asked for: the time by which the object should be gone.",
    labels: "Short keys and values that selectors match.",
    annotations: "Keys and values for tools. reddwarf.io/zone-brand chooses a pod's brand.",
    ownerReferences: "The objects that this one depends on. It is deleted when all of them are gone.",
    finalizers: "Work that must be done first. A deleted object stays until this list is empty.",
    managedFields: "Who set which fields, for server-side apply.",
  },
  LabelSelector: {
    matchLabels: "Labels that must all be there, with these values.",
    matchExpressions: "Conditions on labels that must all hold.",
  },
  PodSpec: {
    containers: "What the pod runs: one container or more.",
    initContainers: "Run one by one before the others. One whose restartPolicy is Always stays as a sidecar.",
    volumes: "Storage that the containers can mount.",
    restartPolicy: "When a container that has ended starts again. The default is Always.",
    terminationGracePeriodSeconds: "The time between SIGTERM and SIGKILL. The default is 30.",
    activeDeadlineSeconds: "How long the pod may run before it fails.",
    nodeName: "The node that runs the pod. The scheduler sets it.",
    nodeSelector: "Labels that the node must have.",
    affinity: "Which nodes and which other pods to be near, or away from.",
    tolerations: "The taints that don't keep this pod off a node.",
    topologySpreadConstraints: "How evenly matching pods must be spread.",
    priorityClassName: "The PriorityClass that ranks it in scheduling.",
    schedulerName: "The scheduler that places it.",
    serviceAccountName: "Its identity towards the API.",
    imagePullSecrets: "Secrets that hold credentials for registries.",
    securityContext: "The user, groups and restrictions of all its containers.",
    hostNetwork: "Use the node's network instead of an address of its own.",
  },
  Container: {
    name: "Unique within the pod.",
    image: "The image to run. reddwarf.io/host stands for the node's own programs.",
    imagePullPolicy: "When to ask the registry for the image.",
    command: "Replaces the image's entrypoint. No shell reads it, but $(NAME) is expanded.",
    args: "Replaces the image's arguments.",
    workingDir: "The directory to start in.",
    env: "Environment variables.",
    envFrom: "ConfigMaps and Secrets whose keys all become environment variables.",
    ports: "The ports that it listens on, with names for Services and probes to use.",
    resources: "The CPU and memory that it needs and may use.",
    volumeMounts: "Where the pod's volumes appear.",
    livenessProbe: "A check whose failure restarts the container.",
    readinessProbe: "A check whose failure takes the pod out of its Services.",
    startupProbe: "A check that must pass before the other two begin.",
    lifecycle: "What to do just after it starts and just before it stops.",
    securityContext: "Its user and restrictions. These override the pod's.",
  },
  ResourceRequirements: {
    requests: "What the scheduler sets aside for it.",
    limits: "The most that it may use.",
  },
  PodStatus: {
    phase: "Where the pod is in its life.",
    conditions: "Whether it is scheduled, initialized and ready, and why not.",
    containerStatuses: "The state and the restarts of each container.",
    podIP: "Its address.",
  },
  DeploymentSpec: {
    ...ROLLING_WORKLOAD,
    strategy: "How new pods replace old ones.",
    paused: "Hold back changes to the template.",
    progressDeadlineSeconds: "How long a rollout may stand still before it is reported as failed.",
  },
  ReplicaSetSpec: WORKLOAD,
  StatefulSetSpec: {
    ...ROLLING_WORKLOAD,
    serviceName: "The headless Service under which its pods get their DNS names.",
    volumeClaimTemplates: "The claims that each pod gets for itself.",
  },
  JobSpec: {
    template: "The pattern for its pods.",
    completions: "How many pods must succeed.",
    parallelism: "How many pods may run at a time.",
    backoffLimit: "How many failures to put up with. The default is 6.",
    ttlSecondsAfterFinished: "How long after it ends the Job is deleted.",
  },
  CronJobSpec: {
    schedule: "When to start a Job, in cron's notation.",
    jobTemplate: "The pattern for its Jobs.",
    concurrencyPolicy: "What to do if the last Job is still running.",
    suspend: "Start no more Jobs for now.",
  },
  ServiceSpec: {
    type: "From where it can be reached. The default is ClusterIP.",
    selector: "The labels of the pods that get its traffic.",
    ports: "The ports that it offers.",
    clusterIP: "Its address, which the server picks unless one is given. None makes it headless.",
  },
  ServicePort: {
    port: "The port at the Service's address.",
    targetPort: "The pods' port, by number or name. The default is the same as port.",
    nodePort: "The port on every node.",
  },
  NodeSpec: {
    unschedulable: "Place no new pods here.",
    taints: "Keep away the pods that don't tolerate them.",
  },
  ConfigMap: {
    data: "Text, by key.",
    binaryData: "Bytes in base64, by key.",
    immutable: "Refuse any change to the data from now on.",
  },
  Secret: {
    data: "Bytes in base64, by key.",
    stringData: "Text to add to data. It is never read back.",
    type: "What it is for, which decides the keys that it must have.",
    immutable: "Refuse any change to the data from now on.",
  },
};

apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders:
  - urlPrefix: http://storage-locality.kube-system.svc:8099
    filterVerb: filter
    prioritizeVerb: prioritize
    weight: 5
    nodeCacheCapable: true
    httpTimeout: 10s
    # While it is down, pods are placed without it. Its own pod needs that too, until the class exists.
    ignorable: true

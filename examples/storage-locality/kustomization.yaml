resources: [extender.yaml]
configMapGenerator:
  - name: storage-locality
    namespace: kube-system
    files: [extender.mjs, replicas.json]

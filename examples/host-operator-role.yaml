# All that `reddwarf host-operator --namespaces` needs in each of them. With --api-group, name that group here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: host-operator
rules:
  - { apiGroups: [reddwarf.io], resources: [hostconfigs], verbs: [list, watch] }
  - { apiGroups: [reddwarf.io], resources: [hostconfigs/status, hostconfigs/finalizers], verbs: [update] }
  - {
      apiGroups: [apps],
      resources: [deployments, daemonsets],
      verbs: [get, list, watch, create, patch, delete],
    }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update] }
  - { apiGroups: [""], resources: [events], verbs: [create, patch] }

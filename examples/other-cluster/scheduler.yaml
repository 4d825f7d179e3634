# An identity for `reddwarf scheduler --scheduler-name reddwarf` in another Kubernetes (docs/other-clusters.md).
apiVersion: v1
kind: ServiceAccount
metadata: { name: reddwarf-scheduler, namespace: kube-system }
---
# Kubernetes fills it with a token that lasts until this Secret is deleted.
apiVersion: v1
kind: Secret
metadata:
  name: reddwarf-scheduler
  namespace: kube-system
  annotations: { kubernetes.io/service-account.name: reddwarf-scheduler }
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: reddwarf-scheduler }
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, pods, replicationcontrollers, services]
    verbs: [get, list, watch]
  - { apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [get, list, watch] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch] }
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [get, list, watch, patch]
  - { apiGroups: [""], resources: [bindings, pods/binding], verbs: [create] }
  - { apiGroups: [""], resources: [pods/status], verbs: [patch, update] }
  - { apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch, update] }
  # To preempt.
  - { apiGroups: [""], resources: [pods], verbs: [delete] }
  # With --api-group, name that group here.
  - { apiGroups: [reddwarf.io], resources: [schedulingclasses], verbs: [list, watch] }
  # To find the extenders that are behind a Service.
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: reddwarf-scheduler }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reddwarf-scheduler }
subjects: [{ kind: ServiceAccount, name: reddwarf-scheduler, namespace: kube-system }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: reddwarf-scheduler, namespace: kube-system }
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  # The lease of its election has the scheduler's name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [reddwarf]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: reddwarf-scheduler, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: reddwarf-scheduler }
subjects: [{ kind: ServiceAccount, name: reddwarf-scheduler, namespace: kube-system }]

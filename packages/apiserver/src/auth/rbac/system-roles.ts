// The roles of the cluster's own parts, and those that add-ons and charts expect to find.
import {
  BindingBatches,
  DASHBOARD_PATH,
  NODE_CLIENT_SIGNER,
  type PolicyRule,
  Roles,
  SESSION_PATH,
  TICKET_PATH,
} from "@reddwarf/core";
import { pathRule, READ, rule, WRITE } from "./rules";

const CERTIFICATES = "certificates.k8s.io";
const COORDINATION = "coordination.k8s.io";
const STORAGE = "storage.k8s.io";

const WRITE_EVENTS = ["", "events.k8s.io"].map((group) => rule("create patch update", group, "events"));
const DELEGATE_AUTH = [
  rule("create", "authentication.k8s.io", "tokenreviews"),
  rule("create", "authorization.k8s.io", "subjectaccessreviews"),
];
const PUBLIC_PATHS = "/healthz /livez /readyz /version /version/";

/** No node is bound to these. The node authorizer narrows them to what concerns each node. */
export const NODE_RULES = [
  rule(`${READ} create patch update`, "", "nodes"),
  rule("patch update", "", "nodes/status pods/status"),
  rule("create delete get patch update", COORDINATION, "leases"),
  rule(`${READ} delete`, "", "pods"),
  rule(READ, "", "configmaps secrets services"),
  rule("list watch", "discovery.k8s.io", "endpointslices"),
  rule("get", "", "serviceaccounts"),
  rule(READ, "", "persistentvolumeclaims"),
  rule(`${READ} create delete patch`, "", "persistentvolumes"),
  rule("get", STORAGE, "storageclasses"),
  rule("create", "", "pods/eviction serviceaccounts/token"),
  rule(READ, "node.k8s.io", "runtimeclasses"),
  rule(`${READ} create`, CERTIFICATES, "certificatesigningrequests"),
  ...WRITE_EVENTS,
  ...DELEGATE_AUTH,
];

const SCHEDULER_RULES = [
  rule(READ, "", "namespaces nodes pods replicationcontrollers services"),
  rule(READ, "apps", "replicasets statefulsets"),
  rule(`${READ} patch`, "", "persistentvolumeclaims persistentvolumes"),
  rule(READ, STORAGE, "storageclasses"),
  rule("create", "", "bindings pods/binding"),
  rule("create", BindingBatches.group, BindingBatches.plural),
  rule("patch update", "", "pods/status"),
  rule("delete", "", "pods"),
  rule(READ, "policy", "poddisruptionbudgets"),
  rule("list watch", "reddwarf.io", "schedulingclasses"),
  // To find the extenders that are behind a Service.
  rule("list watch", "discovery.k8s.io", "endpointslices"),
  ...WRITE_EVENTS,
];

/** In kube-system alone. The lease has the scheduler's name, which the user chooses. */
export const SCHEDULER_ELECTION_RULES = [rule(`${READ} create update`, COORDINATION, "leases")];

const CONTROLLER_RULES = [
  // The garbage collector and the sweep of a namespace reach every kind.
  rule(`${READ} delete deletecollection patch update`, "*", "*"),
  rule("create", "", "configmaps endpoints persistentvolumeclaims pods serviceaccounts"),
  rule("create", "apps", "controllerrevisions daemonsets deployments replicasets"),
  rule("create", "batch", "jobs"),
  rule("create", COORDINATION, "leases"),
  rule("create", "discovery.k8s.io", "endpointslices"),
  // To fill the Secrets that ask for a token.
  rule("create", "", "serviceaccounts/token"),
  // To gather the rules of aggregated roles.
  rule("escalate", Roles.group, "clusterroles"),
  ...WRITE_EVENTS,
];

const KUBE_SCHEDULER_RULES = [
  rule(
    READ,
    "",
    "namespaces nodes persistentvolumeclaims persistentvolumes pods replicationcontrollers services",
  ),
  rule("create", "", "bindings pods/binding"),
  rule("patch update", "", "pods/status"),
  rule("update", "", "pods/finalizers"),
  rule("delete", "", "pods"),
  rule(READ, "apps", "replicasets statefulsets"),
  rule(READ, "policy", "poddisruptionbudgets"),
  rule(READ, STORAGE, "csidrivers csinodes csistoragecapacities volumeattachments"),
  rule(READ, "resource.k8s.io", "deviceclasses resourceslices"),
  rule(`${READ} patch update`, "resource.k8s.io", "resourceclaims resourceclaims/status"),
  rule("create", COORDINATION, "leases"),
  rule(`${READ} update`, COORDINATION, "leases", "kube-scheduler"),
  rule(`${READ} ${WRITE}`, COORDINATION, "leasecandidates"),
  ...WRITE_EVENTS,
  ...DELEGATE_AUTH,
];

export const SYSTEM_ROLES: Readonly<Record<string, PolicyRule[]>> = {
  "system:public-info-viewer": [pathRule("get", PUBLIC_PATHS)],
  "system:discovery": [pathRule("get", `${PUBLIC_PATHS} /api /api/* /apis /apis/* /openapi /openapi/*`)],
  "system:basic-user": [
    rule("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
    rule("create", "authentication.k8s.io", "selfsubjectreviews"),
  ],
  "system:dashboard-visitor": [
    pathRule("get head", `${DASHBOARD_PATH} ${DASHBOARD_PATH}/*`),
    pathRule("post delete", SESSION_PATH),
  ],
  "system:dashboard-user": [pathRule("post", TICKET_PATH)],
  "system:service-account-issuer-discovery": [
    pathRule("get", "/.well-known/openid-configuration /.well-known/openid-configuration/"),
    pathRule("get", "/openid/v1/jwks /openid/v1/jwks/"),
  ],
  "system:monitoring": [
    pathRule(
      "get",
      "/healthz /healthz/* /livez /livez/* /metrics /metrics/slis /readyz /readyz/* /reddwarf/status",
    ),
    rule("get", "", "nodes/metrics"),
  ],
  "system:auth-delegator": DELEGATE_AUTH,

  "system:reddwarf-scheduler": SCHEDULER_RULES,
  "system:reddwarf-controller": CONTROLLER_RULES,
  "system:kube-scheduler": KUBE_SCHEDULER_RULES,
  "system:volume-scheduler": [
    rule(`${READ} patch update`, "", "persistentvolumeclaims persistentvolumes"),
    rule(READ, STORAGE, "storageclasses"),
  ],

  "system:node": NODE_RULES,
  "system:node-bootstrapper": [rule(`${READ} create`, CERTIFICATES, "certificatesigningrequests")],
  [`system:${CERTIFICATES}:certificatesigningrequests:nodeclient`]: [
    rule("create", CERTIFICATES, "certificatesigningrequests/nodeclient"),
  ],
  [`system:${CERTIFICATES}:certificatesigningrequests:selfnodeclient`]: [
    rule("create", CERTIFICATES, "certificatesigningrequests/selfnodeclient"),
  ],
  [`system:${CERTIFICATES}:kube-apiserver-client-approver`]: [
    rule("approve", CERTIFICATES, "signers", "kubernetes.io/kube-apiserver-client"),
  ],
  [`system:${CERTIFICATES}:kube-apiserver-client-kubelet-approver`]: [
    rule("approve", CERTIFICATES, "signers", NODE_CLIENT_SIGNER),
  ],
  "system:kubelet-api-admin": [
    rule(`${READ} proxy`, "", "nodes"),
    rule("*", "", "nodes/configz nodes/healthz nodes/log nodes/metrics nodes/pods nodes/proxy nodes/stats"),
  ],
  "system:node-problem-detector": [
    rule("get", "", "nodes"),
    rule("patch", "", "nodes/status"),
    ...WRITE_EVENTS,
  ],
  "system:node-proxier": [
    rule(READ, "", "nodes"),
    rule("list watch", "", "endpoints services"),
    rule("list watch", "discovery.k8s.io", "endpointslices"),
    rule("list watch", "networking.k8s.io", "servicecidrs"),
    ...WRITE_EVENTS,
  ],
  "system:persistent-volume-provisioner": [
    rule(`${READ} create delete`, "", "persistentvolumes"),
    rule(`${READ} update`, "", "persistentvolumeclaims"),
    rule(READ, STORAGE, "storageclasses"),
    rule("watch", "", "events"),
    ...WRITE_EVENTS,
  ],
};

// The rules of `view`, and what `edit` and then `admin` add to them.
import { Roles } from "@reddwarf/core";
import { READ, rule, WRITE } from "./rules";

const withStatus = (resources: string) => resources.replace(/\S+/g, "$& $&/status");
const INTO_PODS = "pods/attach pods/exec pods/portforward pods/proxy services/proxy";
const SCALES = "deployments/scale replicasets/scale statefulsets/scale";
const WORKLOADS = "daemonsets deployments replicasets statefulsets";

export const VIEW_RULES = [
  rule(
    READ,
    "",
    withStatus("namespaces persistentvolumeclaims pods replicationcontrollers resourcequotas services"),
  ),
  rule(READ, "", "bindings configmaps endpoints events limitranges serviceaccounts"),
  rule(READ, "", "pods/log replicationcontrollers/scale"),
  rule(READ, "apps", `${withStatus(WORKLOADS)} ${SCALES} controllerrevisions`),
  rule(READ, "autoscaling", withStatus("horizontalpodautoscalers")),
  rule(READ, "batch", withStatus("cronjobs jobs")),
  rule(READ, "discovery.k8s.io", "endpointslices"),
  rule(READ, "metrics.k8s.io", "nodes pods"),
  rule(READ, "networking.k8s.io", `${withStatus("ingresses")} networkpolicies`),
  rule(READ, "policy", withStatus("poddisruptionbudgets")),
  rule(READ, "reddwarf.io", `${withStatus("hostconfigs")} hostconfigs/scale`),
  rule(READ, "resource.k8s.io", `${withStatus("resourceclaims")} resourceclaimtemplates`),
  // Nothing is served in this group, but many charts' Roles still name it, and one can grant only what one holds.
  rule(READ, "extensions", withStatus("daemonsets deployments ingresses replicasets")),
  rule(
    READ,
    "extensions",
    "deployments/scale networkpolicies replicasets/scale replicationcontrollers/scale",
  ),
];

export const EDIT_RULES = [
  rule(`${READ} ${WRITE}`, "", `${INTO_PODS} secrets`),
  rule(WRITE, "", "configmaps events persistentvolumeclaims pods serviceaccounts services"),
  rule(WRITE, "", "replicationcontrollers replicationcontrollers/scale"),
  rule("create", "", "pods/eviction serviceaccounts/token"),
  rule("impersonate", "", "serviceaccounts"),
  rule(WRITE, "apps", `${WORKLOADS} ${SCALES} deployments/rollback`),
  rule(WRITE, "autoscaling", "horizontalpodautoscalers"),
  rule(WRITE, "batch", "cronjobs jobs"),
  rule(`${READ} ${WRITE}`, "coordination.k8s.io", "leases"),
  rule(WRITE, "networking.k8s.io", "ingresses networkpolicies"),
  rule(WRITE, "policy", "poddisruptionbudgets"),
  rule(WRITE, "reddwarf.io", "hostconfigs hostconfigs/scale"),
  rule(WRITE, "resource.k8s.io", "resourceclaims resourceclaimtemplates"),
  rule(WRITE, "extensions", "daemonsets deployments ingresses networkpolicies replicasets"),
  rule(
    WRITE,
    "extensions",
    "deployments/rollback deployments/scale replicasets/scale replicationcontrollers/scale",
  ),
];

export const ADMIN_RULES = [
  rule("create", "authorization.k8s.io", "localsubjectaccessreviews"),
  rule(`${READ} ${WRITE}`, Roles.group, "rolebindings roles"),
];

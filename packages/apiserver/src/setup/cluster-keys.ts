/**
 * The files of a data directory that all API servers of a cluster must have in common. A host that joins the control
 * plane receives those that exist, as text, and `reddwarf reset` removes them.
 */
export const CLUSTER_KEYS: readonly string[] = [
  "pki/ca.pem",
  "pki/front-proxy-ca.pem",
  "pki/service-account.key",
  "admin.token",
];

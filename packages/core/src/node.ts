/** Each node renews a Lease of its own name here, to show that it is alive. */
export const NODE_LEASE_NAMESPACE = "kube-node-lease";

/** On a node: its agent's own certificate in PEM, the only one that the API server accepts from it. */
export const SERVING_CERTIFICATE_ANNOTATION = "reddwarf.io/serving-certificate";

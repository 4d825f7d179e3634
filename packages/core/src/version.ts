export const REDDWARF_VERSION = "0.1.0";

/** The release of the Kubernetes API that Reddwarf speaks. */
export const KUBERNETES_VERSION = {
  major: "1",
  minor: "34",
  gitVersion: `v1.34.3+reddwarf.${REDDWARF_VERSION}`,
};

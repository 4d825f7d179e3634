// The suite that scripts/compare runs. It is no part of the ordinary tests, since it needs a real Kubernetes.
import base from "../jest.config.js";

export default {
  ...base,
  rootDir: "..",
  testMatch: ["<rootDir>/compare/**/*.test.ts"],
  testTimeout: 600_000,
  globalSetup: "<rootDir>/compare/harness/start-peer.ts",
  // The peer that it may have started is ended when jest exits.
  forceExit: true,
  // Some cases hold what is unique in a cluster, such as a node port.
  maxWorkers: 1,
};

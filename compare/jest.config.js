// Sends the same requests to Reddwarf and to the real Kubernetes that REDDWARF_PEER_KUBECONFIG names.
// usage: pnpm build && REDDWARF_PEER_KUBECONFIG=FILE pnpm jest -c compare/jest.config.js
import base from "../jest.config.js";

export default {
  ...base,
  rootDir: "..",
  testMatch: ["<rootDir>/compare/**/*.test.ts"],
  testTimeout: 600_000,
};

// Every agent that a test starts inherits this, so none makes a bridge on the host by mistake.
process.env.REDDWARF_POD_NETWORK = "loopback";
// Nor does any read the settings of a cluster that this host runs.
process.env.REDDWARF_SETTINGS = "/dev/null";

export default {
  testMatch: ["<rootDir>/{apps,packages}/*/test/**/*.test.ts", "<rootDir>/robustness/*.test.ts"],
  transform: {
    "\\.[jt]s$": ["@swc/jest", { jsc: { target: "es2022", parser: { syntax: "typescript" } } }],
    "\\.(lua|sh)$": "<rootDir>/packages/testing/jest/text-transform.cjs",
  },
  // The X.509 and CEL libraries and Kubernetes' own client come as ES modules alone.
  transformIgnorePatterns: [
    "/node_modules/\\.pnpm/(?!@marcbachmann|@peculiar|asn1js|@kubernetes|openid-client|oauth4webapi|jose)",
  ],
  modulePathIgnorePatterns: ["/dist/", "<rootDir>/.tools/"],
  reporters: ["default", "<rootDir>/packages/testing/jest/totals-reporter.cjs"],
  // A bound for hangs. No test measures speed.
  testTimeout: 90_000,
  maxWorkers: 2,
};

export default {
  testMatch: ["<rootDir>/{apps,packages}/*/test/**/*.test.ts"],
  transform: {
    "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", parser: { syntax: "typescript" } } }],
    "\\.(lua|sh)$": "<rootDir>/packages/testing/jest/text-transform.cjs",
  },
  modulePathIgnorePatterns: ["/dist/", "<rootDir>/.tools/"],
  reporters: ["default", "<rootDir>/packages/testing/jest/totals-reporter.cjs"],
  // A bound for hangs. No test measures speed.
  testTimeout: 90_000,
  maxWorkers: 2,
};

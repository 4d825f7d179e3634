// The long runs of the fault suite. The tests in this folder are part of the ordinary suite.
import base from "../jest.config.js";

export default {
  ...base,
  rootDir: "..",
  testMatch: ["<rootDir>/robustness/long.ts"],
  testTimeout: 24 * 3600_000,
};

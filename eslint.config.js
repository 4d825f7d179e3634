import javascript from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const SHARED = ["core", "client", "daemon"];

/** The packages of ours that each one may import. A daemon's package never imports another's. */
const MAY_IMPORT = {
  core: [],
  client: ["core"],
  daemon: ["core", "client"],
  testing: SHARED,
  apiserver: SHARED,
  scheduler: SHARED,
  controller: SHARED,
  "node-agent": SHARED,
};

function importRules(name, allowed) {
  const patterns = [
    {
      group: ["@reddwarf/*", ...allowed.map((other) => `!@reddwarf/${other}`)],
      message: "Imports run one way.",
    },
    { regex: String.raw`\.\./.*/src/`, message: "Import another package by its name." },
  ];
  if (name !== "apiserver" && name !== "testing") {
    patterns.push({ group: ["ioredis"], message: "Only the API server knows Redis." });
  }
  if (name === "core") patterns.push({ group: ["node:*", "!node:crypto"], message: "core does no I/O." });
  return { files: [`packages/${name}/src/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  globalIgnores(["**/dist/", "**/*.generated.*", ".tools/"]),
  javascript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["**/*.{ts,tsx}"], extends: [typescript.configs.recommended] },
  {
    files: ["{apps,packages}/*/src/**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "CallExpression[callee.property.name='addEventListener'] > * > Property[key.name='signal']",
          message: "Remove the listener yourself: after a garbage collection, Node 20 forgets to.",
        },
      ],
      // API objects are JSON, whose maps are plain objects.
      "@typescript-eslint/no-dynamic-delete": "off",
    },
  },
  {
    files: ["**/test/**", "compare/**", "robustness/*", "bench/soak/*"],
    languageOptions: { globals: globals.jest },
  },
  Object.entries(MAY_IMPORT).map(([name, allowed]) => importRules(name, allowed)),
);

// Follows docs/operators.md outside the checkout, with the packed library.
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { startTestCluster } from "@reddwarf/client/testing";
import {
  built,
  describeWith,
  findProgram,
  Program,
  REPOSITORY,
  run,
  scratchDirectory,
  until,
} from "@reddwarf/testing";

const GUIDE = readFileSync(join(REPOSITORY, "docs/operators.md"), "utf8");
const FILES = [...GUIDE.matchAll(/^```\w+\n(?:\/\/|#) (\S+\.\w+)\n(.*?)^```/gms)];

describeWith(["npm", "redis-server", "kubectl"], "the operator guide", () => {
  let cwd;
  async function succeed(command, options = {}) {
    const { code, stdout, stderr } = await run(command, { cwd, ...options });
    expect({ code, output: code === 0 ? "" : stdout + stderr }).toEqual({ code: 0, output: "" });
    return stdout;
  }

  beforeAll(async () => {
    cwd = scratchDirectory();
    for (const [, name, text] of FILES) writeFileSync(join(cwd, name), text);
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    const tarball = await succeed([process.execPath, join(REPOSITORY, "scripts/pack-client.js"), cwd]);
    await succeed([
      "npm",
      "install",
      "--offline",
      "--no-audit",
      "--cache",
      join(cwd, "cache"),
      tarball.trim(),
    ]);
    mkdirSync(join(cwd, "node_modules/@types"), { recursive: true });
    symlinkSync(join(REPOSITORY, "node_modules/@types/node"), join(cwd, "node_modules/@types/node"));
    // In place of tsx, which would come from a registry. It checks the types too.
    const strict = ["--strict", "--module", "nodenext", "--types", "node", "--skipLibCheck"];
    const sources = FILES.map(([, name]) => name).filter((name) => name.endsWith(".ts"));
    writeFileSync(join(cwd, "wrong.ts"), MISTAKE);
    await succeed([
      process.execPath,
      join(REPOSITORY, "node_modules/typescript/bin/tsc"),
      ...strict,
      ...sources,
      "wrong.ts",
    ]);
  }, 180_000);
  afterAll(() => rmSync(cwd, { recursive: true }));

  test("builds a working operator, here under a vendor's group", async () => {
    const cluster = await startTestCluster({ program: built("cli") });
    const env = { ...process.env, KUBECONFIG: cluster.kubeconfig, OPERATOR_API_GROUP: "acme.example" };
    const kubectl = (args, stdin) =>
      succeed([findProgram("kubectl"), "--cache-dir", "cache", ...args], { env, stdin });
    let operator;
    try {
      await kubectl(
        ["apply", "-f", "-"],
        await succeed([...built("cli"), "crd", "generate", "kinds.ts"], { env }),
      );
      operator = new Program([process.execPath, "operator.js"], { cwd, env });
      const site = readFileSync(join(cwd, "site.yaml"), "utf8").replace("example.com", "acme.example");
      await kubectl(["apply", "-f", "-"], site);
      await kubectl(["wait", "--for=condition=Ready", "--timeout=60s", "website/hello"]);
      expect(await kubectl(["get", "websites"])).toMatch(/^hello +2 /m);
      await kubectl(["delete", "website/hello"]);
      await until(async () => (await kubectl(["get", "pods", "-o", "name"])) === "");
      expect((await operator.stop("SIGTERM")).code).toBe(0);
    } finally {
      await operator?.stop("SIGKILL");
      await cluster.stop();
    }
  });

  test("tests it on a cluster of its own", async () => {
    mkdirSync(join(cwd, "bin"));
    symlinkSync(built("cli")[1], join(cwd, "bin/reddwarf"));
    const PATH = [join(cwd, "bin"), join(REPOSITORY, ".tools/bin"), process.env.PATH].join(delimiter);
    await succeed([process.execPath, "website.test.js"], { env: { ...process.env, PATH } });
  });
});

/** Fails to compile if the packed types have decayed to `any`. */
const MISTAKE = `
import type { Client } from "@reddwarf/client";
import { Pods } from "@reddwarf/client/api";
import { Websites } from "./kinds.js";
declare const client: Client;
// @ts-expect-error
(await client.get(Websites, { name: "a" })).spec.colour;
// @ts-expect-error
(await client.get(Pods, { name: "a" })).spec.colour;
`;

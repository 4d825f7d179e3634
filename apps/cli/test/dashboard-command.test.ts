import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ClusterRoleBindings, SESSION_PATH } from "@reddwarf/core";
import { readKeyPair } from "@reddwarf/daemon";
import { run, TestCluster, until } from "@reddwarf/testing";
import { reddwarf } from "./fixture";

let cluster: TestCluster;
beforeAll(async () => (cluster = await TestCluster.start()));
afterAll(() => cluster.stop());

const inScratch = (name) => join(cluster.directory, name);

function dashboard(kubeconfig, ...flags) {
  const variables = [`BROWSER=${inScratch("browser")}`, `XDG_CACHE_HOME=${inScratch("cache")}`];
  return run(["env", ...variables, ...reddwarf("dashboard", "--kubeconfig", kubeconfig, ...flags)]);
}

test("prints a link that signs in, also where there is no browser", async () => {
  const { code, stdout, stderr } = await dashboard(cluster.kubeconfig);
  expect(code).toBe(0);
  expect(stderr).toMatch(/signs in as admin[^]*\n([0-9A-F]{2}:){31}[^]*no browser could be started/);
  const [page, ticket] = stdout.trim().split("#ticket=");
  expect(page).toBe(`${cluster.config.server}/ui/`);
  expect((await cluster.request("POST", SESSION_PATH, { body: { ticket } })).body.user).toBe("admin");
});

test("keeps the ticket off the browser's command line", async () => {
  writeFileSync(inScratch("browser"), '#!/bin/sh\necho "$@" > "$0.arguments"\n', { mode: 0o755 });
  const { stdout } = await dashboard(cluster.kubeconfig);
  const given = await until(() => readFileSync(inScratch("browser.arguments"), "utf8").trim());
  expect(given).not.toContain("ticket");
  expect(statSync(fileURLToPath(given)).mode & 0o777).toBe(0o600);
  expect(readFileSync(fileURLToPath(given), "utf8")).toContain(`url=${stdout.trim()}"`);
});

test("passes on a refusal", async () => {
  await cluster.client.delete(ClusterRoleBindings, { name: "system:dashboard-user" });
  const { stderr } = await dashboard(inScratch("scheduler.kubeconfig"), "--no-open");
  expect(stderr).toContain('cannot post path "/ui/ticket"');
});

test.each([200, 403, 404])("knows another kind of server that answers %i", async (code) => {
  const identity = await readKeyPair(inScratch("pki/server.pem"));
  const other = createServer(identity, (_request, response) => response.writeHead(code).end("{}"));
  await once(other.listen(0, "127.0.0.1"), "listening");
  const kubeconfig = readFileSync(cluster.kubeconfig, "utf8");
  writeFileSync(inScratch("other"), kubeconfig.replace(`:${cluster.port}`, `:${other.address().port}`));
  const finished = await dashboard(inScratch("other"), "--no-open").finally(() => other.close());
  expect(finished).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("not a Reddwarf") });
});

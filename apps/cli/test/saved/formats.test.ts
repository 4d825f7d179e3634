// Data directories as releases left them. Their keys were made for these tests alone.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describeWith, REPOSITORY, run, until } from "@reddwarf/testing";
import { aHost, reddwarf, redisFilesOf } from "../fixture";

const HERE = join(REPOSITORY, "apps/cli/test/saved");
const PASSWORD = "correct horse battery staple";
const essence = ({ kind, metadata: { name, uid, labels }, spec, data }) => ({
  kind,
  name,
  uid,
  labels,
  spec,
  data,
});

describeWith(["redis-server", "kubectl"], "saved data", () => {
  let host, up;
  beforeEach(async () => (host = await aHost()));
  afterEach(async () => {
    await up?.stop("SIGTERM");
    await host.remove();
  });

  test.each(readdirSync(HERE).filter((name) => name.endsWith(".json.gz")))("%s opens whole", async (name) => {
    const { items, files } = JSON.parse(gunzipSync(readFileSync(join(HERE, name))).toString());
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(host.dataDir, path)), { recursive: true });
      writeFileSync(join(host.dataDir, path), content, "base64");
    }
    up = await host.up("--no-agent");
    const now = JSON.parse(
      await host.kubectl("get", "secrets,configmaps,services,deployments,pods", "-o", "json"),
    );
    expect(now.items.map(essence)).toEqual(items.map(essence));
    expect(now.items[0].metadata.resourceVersion).toBe(items[0].metadata.resourceVersion);
    await expect(
      host.kubectl("create", "service", "nodeport", "clash", "--tcp=80", "--node-port=30080"),
    ).rejects.toThrow(/allocated/);
    await until(() => {
      for (const clear of [PASSWORD, btoa(PASSWORD)]) expect(redisFilesOf(host.dataDir)).not.toContain(clear);
    });
  });

  test("a backup of format 1 is restored", async () => {
    const restoring = reddwarf("restore", join(HERE, "format-1.backup"), "--data-dir", host.dataDir);
    expect(await run(restoring)).toMatchObject({ code: 0 });
    up = await host.up("--no-agent");
    expect(await host.kubectl("get", "secret/password", "-o", "jsonpath={.data.password}")).toBe(
      btoa(PASSWORD),
    );
  });
});

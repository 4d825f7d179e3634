import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { Client } from "@reddwarf/client";
import { ConfigMaps, Secrets } from "@reddwarf/core";
import {
  built,
  describeWith,
  freePort,
  LocalRedis,
  REPOSITORY,
  run,
  TestCluster,
  until,
} from "@reddwarf/testing";
import { aHost, reddwarf, redisFilesOf } from "./fixture";

const recordsIn = (file) =>
  gunzipSync(readFileSync(file))
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

describeWith(["redis-server", "kubectl"], "a cluster under `up`", () => {
  let host, up, file;
  const command = (...args) => run(reddwarf(...args, "--data-dir", host.dataDir));
  const everything = async () =>
    JSON.parse(await host.kubectl("get", "all,secrets,configmaps,nodes,roles", "-A", "-o", "json")).items.map(
      ({ metadata, spec, data }) => [metadata.uid, spec, data],
    );

  beforeAll(async () => {
    host = await aHost();
    file = join(host.dataDir, "..", "saved");
    up = await host.up("--runtime", "process");
    await host.kubectl("apply", "-f", join(REPOSITORY, "examples/hello.yaml"));
    await host.kubectl("create", "secret", "generic", "s", "--from-literal=k=swordfish");
    await host.kubectl("create", "service", "nodeport", "web", "--tcp=80", "--node-port=30080");
    await host.kubectl("wait", "--for=condition=Ready", "pod/hello");
    writeFileSync(join(host.dataDir, "redis.password"), "old");
    expect(await command("backup", file)).toMatchObject({ code: 0 });
  });
  afterAll(() => host.remove());

  test("holds the keys that control-plane hosts share, and none that is one host's own", () => {
    expect(
      recordsIn(file)
        .flatMap((record) => record.file ?? [])
        .sort(),
    ).toEqual([
      "admin.token",
      "pki/ca.pem",
      "pki/front-proxy-ca.pem",
      "pki/service-account.key",
      "redis.password",
    ]);
  });

  test("keeps a Secret out of Redis' files and the backup, which only its owner can read", () => {
    for (const text of [redisFilesOf(host.dataDir), JSON.stringify(recordsIn(file))]) {
      expect(text).toContain("secrets/default/s");
      expect(text).not.toContain(btoa("swordfish"));
    }
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test("refuses what is no whole backup of it, and a restore while it runs", async () => {
    const whole = readFileSync(file);
    const damaged = Buffer.from(whole).fill(7, whole.length - 500, whole.length - 490);
    const lines = gunzipSync(whole).toString().split("\n");
    const cases = [
      [whole.subarray(0, whole.length / 2), "it is cut short"],
      [gzipSync(lines.slice(0, 20).join("\n")), "it is cut short"],
      [damaged, /it is (damaged|cut short)/],
      ["kind: Pod\n", "it is not a backup of Reddwarf"],
      [gzipSync('{"a":1}\n'), "it is not a backup of Reddwarf"],
      [gzipSync(lines.join("\n").replace('"reddwarfBackup":1', '"reddwarfBackup":2')), "upgrade it"],
      [gzipSync(lines.join("\n").replace('"file":"admin.token"', '"file":"../token"')), "no known kind"],
      [readFileSync(join(REPOSITORY, "apps/cli/test/saved/format-1.backup")), "of another cluster"],
      [whole, "a cluster is running"],
    ];
    const refusals = cases.map(async ([content, message], index) => {
      writeFileSync(`${file}.${index}`, content);
      expect(await command("restore", `${file}.${index}`)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(message),
      });
    });
    await Promise.all(refusals);
    expect((await command("backup", file)).stderr).toContain("exists already");
  });

  test("comes back whole after its store and keys are destroyed, with its pod still running", async () => {
    const container = () => host.kubectl("get", "pod/hello", "-o", "jsonpath={.status.containerStatuses}");
    const [objects, before] = [await everything(), await container()];
    const kubeconfig = readFileSync(join(host.dataDir, "kubeconfig"));
    await up.stop("SIGTERM");
    expect((await command("restore", file)).stderr).toContain("give --replace");
    for (const name of readdirSync(host.dataDir))
      if (name !== "agent") rmSync(join(host.dataDir, name), { recursive: true });
    writeFileSync(join(host.dataDir, "redis.password"), "new");

    expect(await command("restore", file)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Restored"),
    });
    up = await host.up("--runtime", "process");
    writeFileSync(join(host.dataDir, "kubeconfig"), kubeconfig);
    expect(await everything()).toEqual(objects);
    expect(readFileSync(join(host.dataDir, "redis.password"), "utf8")).toBe("new");
    await host.kubectl("exec", "hello", "--", "true");
    expect(await container()).toBe(before);
    await expect(
      host.kubectl("create", "service", "nodeport", "x", "--tcp=80", "--node-port=30080"),
    ).rejects.toThrow(/allocated/);
  });
});

describeWith(["redis-server"], "API servers on a shared Redis", () => {
  let cluster, redis, store, namespace;
  const command = (...args) => run(reddwarf(...args, ...store, "--data-dir", cluster.directory));
  const serve = async (dataDir) => {
    const port = await freePort();
    const program = cluster.spawn([
      ...built("apiserver"),
      ...store,
      "--data-dir",
      dataDir,
      "--port",
      String(port),
    ]);
    return { program, client: new Client({ ...cluster.config, server: `https://127.0.0.1:${port}` }) };
  };
  const copyOfKeys = (name) => {
    for (const path of ["pki", "admin.token"])
      cpSync(join(cluster.directory, path), join(redis.directory, name, path), { recursive: true });
    return join(redis.directory, name);
  };

  beforeAll(async () => {
    redis = await LocalRedis.start();
    store = ["--redis-url", redis.url, "--redis-prefix", redis.prefix];
    cluster = await TestCluster.start({ redis });
    namespace = await cluster.createNamespace();
    await cluster.client.create(Secrets, { metadata: { namespace, name: "old" }, stringData: { k: "v" } });
  });
  afterAll(() => cluster.stop());

  test("a backup under writes is the store at one revision", async () => {
    for (let n = 0; n < 30; n++)
      await Promise.all(
        Array.from({ length: 50 }, () =>
          cluster.client.create(ConfigMaps, { metadata: { namespace, generateName: "c" } }),
        ),
      );
    const [written, file] = [[], join(redis.directory, "busy")];
    let isDone = false;
    const writers = Array.from({ length: 4 }, async () => {
      while (!isDone)
        written.push(
          await cluster.client.create(ConfigMaps, { metadata: { namespace, generateName: "busy" } }),
        );
    });
    expect(await command("backup", file).finally(() => (isDone = true))).toMatchObject({ code: 0 });
    await Promise.all(writers);
    const [{ revision }, ...records] = recordsIn(file);
    const saved = records.filter(({ key }) => key?.includes("/busy")).map(({ key }) => key.split("/")[2]);
    const due = written.filter(({ metadata }) => Number(metadata.resourceVersion) <= revision);
    expect(saved.sort()).toEqual(due.map(({ metadata }) => metadata.name).sort());
    expect((await command("restore", file, "--replace")).stderr).toContain(
      "an API server is using that store",
    );
  });

  test("a new key reaches a server that runs and one that was off, and changes no object", async () => {
    const [running, off] = [copyOfKeys("running"), copyOfKeys("off")];
    const second = await serve(running);
    await second.program.printed(/serving the API/);
    const before = await second.client.get(Secrets, { namespace, name: "old" });

    const { stdout } = await command("secrets", "rotate-key");
    const [, keyId] = /The key (\w+) is in force. Secrets encrypted with it: 1\./.exec(stdout);
    await second.client.create(Secrets, { metadata: { namespace, name: "new" }, stringData: { k: "w" } });
    expect(await cluster.client.get(Secrets, before.metadata)).toEqual(before);
    await command("backup", join(redis.directory, "rotated"));
    const sealed = recordsIn(join(redis.directory, "rotated")).filter(({ key }) =>
      key?.startsWith("secrets/"),
    );
    expect(sealed.map(({ value }) => value.split(":")[1])).toEqual([keyId, keyId]);

    const third = await serve(off);
    await third.program.printed(/serving the API/);
    expect((await third.client.list(Secrets, { namespace })).items).toHaveLength(2);
    for (const dataDir of [running, off])
      expect(existsSync(join(dataDir, `pki/secrets-${keyId}.key`))).toBe(true);
    await Promise.all([second, third].map(({ program }) => program.stop("SIGKILL")));
  });

  test("another cluster's host can't back this store up, change its key or restore over it", async () => {
    const other = await LocalRedis.start();
    const stranger = await TestCluster.start({ redis: other });
    const file = join(redis.directory, "foreign");
    const against = ({ url, prefix }, dataDir, ...args) =>
      run(reddwarf(...args, "--redis-url", url, "--redis-prefix", prefix, "--data-dir", dataDir));
    try {
      await command("backup", file);
      await stranger.apiserver.stop();
      for (const args of [
        ["backup", `${file}.2`],
        ["secrets", "rotate-key"],
        ["restore", file, "--replace"],
      ])
        expect((await against(other, cluster.directory, ...args)).stderr).toContain("holds another cluster");
    } finally {
      await stranger.stop();
    }
  });

  test("a host that lost its keys gets them back without Redis, and is kept from restoring into a private one", async () => {
    const [file, dataDir] = ["keys.backup", "lost"].map((name) => join(redis.directory, name));
    const restore = (...args) => run(reddwarf("restore", file, "--data-dir", dataDir, ...args));
    await command("backup", file);
    expect(await restore("--keys-only")).toMatchObject({ code: 0 });
    const [own, original] = [dataDir, cluster.directory].map((each) =>
      readFileSync(join(each, "pki/ca.pem")),
    );
    expect(own).toEqual(original);

    writeFileSync(join(dataDir, "known-servers"), "https://192.0.2.1:6443\nhttps://192.0.2.2:6443\n");
    expect((await restore()).stderr).toContain("has its Redis elsewhere");
    expect(readdirSync(dataDir).sort()).toEqual(["admin.token", "known-servers", "pki"]);
  });

  test("reset leaves a running API server its keys", async () => {
    const { stderr } = await run(reddwarf("reset", "--yes", "--data-dir", cluster.directory));
    expect(stderr).toContain("an API server is running");
    expect(existsSync(join(cluster.directory, "pki/ca.pem"))).toBe(true);
  });

  test("a server with other keys is refused", async () => {
    const { program } = await serve(join(redis.directory, "stranger"));
    expect(await program.finished).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("copy that folder"),
    });
  });

  test("a server whose Redis is emptied answers 503 until it is restored", async () => {
    const file = join(redis.directory, "last");
    await command("backup", file);
    await redis.kill();
    rmSync(join(redis.directory, "appendonlydir"), { recursive: true });
    await redis.restart();
    await cluster.apiserver.printed(/Redis has been emptied/);
    await expect(cluster.client.list(Secrets)).rejects.toMatchObject({ code: 503 });
    expect(await command("restore", file)).toMatchObject({ code: 0 });
    await until(() => cluster.client.get(Secrets, { namespace, name: "old" }));
  });
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  describeWith,
  freePort,
  LocalRedis,
  ReplicatedRedis,
  run,
  TestCluster,
  until,
} from "@reddwarf/testing";
import { readRedisAccess } from "../../src/store/redis/access";
import { afterTest, drain, keyOf, openBackend, openStore, put } from "./fixture";

async function replicated(options) {
  const redis = await ReplicatedRedis.start(options);
  afterTest(() => redis.stop());
  return redis;
}
const signal = ({ program }, name) => program.child.kill(name);

describeWith(["redis-server"], "with replicas", () => {
  test("a write is neither answered nor shown until a replica has it", async () => {
    const {
      servers: [primary, replica],
      prefix,
    } = await replicated({ replicas: 1, sentinels: 0 });
    const where = { url: primary.url, prefix, minReplicas: 1 };
    const [writer, reader] = [await openStore(where), await openStore(where)];
    const watcher = reader.watch("things", {}, reader.revision);

    signal(replica, "SIGSTOP");
    let isAnswered = false;
    const writing = put(writer, "a").then(() => (isAnswered = true));
    await until(async () => (await primary.call("HEXISTS", `{${prefix}}:objects`, keyOf("a"))) === 1);
    await expect(reader.sync()).rejects.toMatchObject({ code: 503 });
    await expect(put(reader, "b")).rejects.toMatchObject({ code: 503 });
    expect([isAnswered, reader.get(keyOf("a")), drain(watcher)]).toEqual([false, undefined, []]);

    signal(replica, "SIGCONT");
    await writing;
    await until(() => reader.sync());
    expect(drain(watcher)).toEqual(["ADDED a"]);
    await expect(openBackend({ ...where, minReplicas: 2 })).rejects.toThrow("1 of Redis' replicas keep up");
  });

  test("a replica that lagged and takes over issues no revision twice, though nobody saw the loss", async () => {
    const {
      servers: [primary, replica],
      prefix,
    } = await replicated({ replicas: 1, sentinels: 0 });
    const before = await openStore({ url: primary.url, prefix });
    await put(before, "kept");
    await until(async () => (await replica.call("HEXISTS", `{${prefix}}:objects`, keyOf("kept"))) === 1);
    await replica.call("REPLICAOF", "NO", "ONE");
    const lost = await put(before, "lost");

    const after = await openStore({ url: replica.url, prefix });
    expect((await put(after, "new")).revision).toBeGreaterThan(lost.revision);
    expect(drain(after.watch("things", {}, lost.revision))).toEqual(["ERROR 410"]);
    // Once is enough: the next server to come finds the same epoch.
    expect((await openStore({ url: replica.url, prefix })).revision).toBe(after.revision);
  });

  test("when the primary hangs, the Sentinels' next one has every answered write", async () => {
    const redis = await replicated();
    const where = { url: redis.url, prefix: redis.prefix, minReplicas: 1 };
    const [writer, reader] = [await openStore(where), await openStore(where)];
    const names = Array.from({ length: 20 }, (_, n) => `w${n}`);
    await Promise.all(names.map((name) => put(writer, name)));
    await reader.sync();
    const watcher = reader.watch("things", {}, reader.revision);

    signal(redis.servers[0], "SIGSTOP");
    await until(() => put(writer, "after"));
    await until(() => reader.sync());
    expect(await redis.primary()).not.toBe(redis.servers[0]);
    expect(reader.select("things", {})).toHaveLength(names.length + 1);
    expect(drain(watcher)).toEqual(["ERROR 410"]);

    await redis.sentinels[0].kill();
    await put(await openStore(where), "by a server that starts while a whole host is down");
    const backend = await openBackend(where);
    await backend.inspect();
    expect(await backend.replication()).toMatchObject({
      replicas: [{ state: "online" }],
      sentinels: { replicaCount: 2, silent: [`127.0.0.1:${redis.sentinels[0].port}`] },
    });
  });

  test("a write that only the passed-over replica has is not answered during a failover", async () => {
    const redis = await replicated({ sentinels: 1 });
    const [primary] = redis.servers;
    const store = await openStore({ url: redis.url, prefix: redis.prefix, minReplicas: 1 });
    const answered = [];
    let isOver = false;
    const writing = (async () => {
      for (let n = 0; !isOver; n++) await until(() => put(store, `w${n}`)).then(() => answered.push(`w${n}`));
    })();

    await until(() => redis.sentinels[0].call("SENTINEL", "FAILOVER", "main"));
    await until(async () => (await redis.primary()) !== primary);
    // Only a new epoch takes it that far.
    await until(() => store.revision > 2 ** 24);
    isOver = true;
    await writing;
    await store.sync();
    expect(answered.filter((name) => !store.get(keyOf(name)))).toEqual([]);
  });

  test("without a majority of Sentinels, a write needs every replica", async () => {
    const redis = await replicated();
    const where = { url: redis.url, prefix: redis.prefix, minReplicas: 1 };
    const store = await openStore(where);
    await Promise.all(redis.sentinels.slice(1).map((sentinel) => sentinel.kill()));
    await put(store, "on both replicas");
    await expect(openBackend(where)).rejects.toThrow(/^only 1 of 3 Sentinels name the primary(?!.*s3cret)/);

    signal(redis.servers[1], "SIGSTOP");
    await expect(store.sync()).rejects.toMatchObject({ code: 503 });
  });
});

describeWith(["redis-server", "openssl"], "with TLS", () => {
  test("a server takes a CA, a client certificate and a password from files", async () => {
    const plain = await LocalRedis.start();
    afterTest(() => plain.stop());
    const [cert, key, passwordFile] = ["redis.crt", "redis.key", "password"].map((name) =>
      join(plain.directory, name),
    );
    const subject = ["-subj", "/CN=redis", "-addext", "subjectAltName=IP:127.0.0.1"];
    const curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"];
    await run(["openssl", "req", "-x509", "-nodes", ...curve, ...subject, "-out", cert, "-keyout", key]);
    writeFileSync(passwordFile, "p@ss/word\r\n");
    const port = String(await freePort());
    const tls = [
      "--tls-port",
      port,
      "--tls-cert-file",
      cert,
      "--tls-key-file",
      key,
      "--tls-ca-cert-file",
      cert,
    ];
    const secured = await LocalRedis.start([...tls, "--bind", "127.0.0.1", "--requirepass", "p@ss/word"]);
    const redis = { url: `rediss://127.0.0.1:${port}`, prefix: "test", stop: () => secured.stop() };

    const flags = [
      "--redis-ca",
      cert,
      "--redis-cert",
      cert,
      "--redis-key",
      key,
      "--redis-password-file",
      passwordFile,
    ];
    const cluster = await TestCluster.start({ redis, flags });
    afterTest(() => cluster.stop());
    expect(await cluster.createNamespace()).toMatch(/^test-/);

    await expect(openBackend(redis)).rejects.toThrow(/cannot reach Redis.*certificate/);
    for (const [wrong, message] of [
      [{ redisUrl: "redis://127.0.0.1", redisCa: cert }, "begins with rediss"],
      [{ redisCert: cert }, "go together"],
      [{ redisCa: passwordFile }, "holds no certificate"],
      [{ redisCert: cert, redisKey: cert }, "cannot use --redis-cert"],
      [{ redisUrl: "rediss://:x@127.0.0.1", redisPasswordFile: passwordFile }, "not in both"],
      [{ redisPasswordFile: `${passwordFile}.absent` }, "cannot read --redis-password-file"],
    ])
      await expect(readRedisAccess({ redisUrl: redis.url, ...wrong })).rejects.toThrow(message);
  });
});

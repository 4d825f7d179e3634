import { createLogger } from "@reddwarf/daemon";
import { connectRedis } from "../../src/store/redis/connection";
import { RedisBackend } from "../../src/store/redis/redis-backend";
import { Store } from "../../src/store/store";

export const logger = createLogger("silent");
const traits = { claims: ({ port }) => (port ? [{ key: `port/${port}` }] : []) };
const cleanUps = [];

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

export function afterTest(cleanUp) {
  cleanUps.push(cleanUp);
}

export async function openBackend({ url, prefix, password, minReplicas }, logBytesMax = 2 ** 20) {
  const backend = await RedisBackend.connect(
    { url, prefix, password, minReplicas, allowDataLoss: false, logBytesMax },
    logger,
  );
  afterTest(() => backend.close());
  return backend;
}

/** What one API server has. */
export async function openStore(redis, { logBytesMax = 2 ** 20, backend = undefined } = {}) {
  backend ??= await openBackend(redis, logBytesMax);
  const store = await Store.open(backend, { logBytesMax, traitsOf: () => traits }, logger);
  const stop = new AbortController();
  const running = store.run(stop.signal);
  afterTest(() => (stop.abort(), running));
  return store;
}

export async function rawConnection({ url }) {
  const connection = await connectRedis({ url }, logger);
  afterTest(() => connection.disconnect());
  return connection;
}

export const keyOf = (name) => `things/default/${name}`;

export function thing(name, { labels = undefined, ...content } = {}) {
  return { kind: "Thing", apiVersion: "v1", metadata: { name, namespace: "default", labels }, ...content };
}

export function write(store, name, plan) {
  return store.transact(keyOf(name), { author: "test" }, plan);
}

export function put(store, name, content = {}) {
  return write(store, name, () => ({ op: "put", object: thing(name, content) }));
}

export function remove(store, name) {
  return write(store, name, (current) => current && { op: "delete", object: current.parse() });
}

/** Each like `ADDED name`, or `ERROR 410`. */
export function drain(watcher) {
  return watcher
    .take(Infinity)
    .map(({ type, object, error }) => `${type} ${error?.code ?? object.parse().metadata.name}`);
}

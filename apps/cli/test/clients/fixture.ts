import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, Program, run, TestCluster } from "@reddwarf/testing";
import { parse } from "yaml";

export const here = (path) => join(__dirname, path);

/** Gives the tests of a file one cluster: the API server, the daemons named, and simulated nodes. */
export function useCluster({ daemons = ["controller", "scheduler"], nodes = ["one"] } = {}) {
  const home = () => join(world.cluster.directory, "home");
  /** Nothing of the caller's own configuration reaches a client. */
  const environment = (more = {}) => ({
    PATH: process.env.PATH,
    HOME: home(),
    KUBECONFIG: world.cluster.kubeconfig,
    ...more,
  });

  /** A program bound to the cluster. Calling it resolves with its output, and rejects if it fails. */
  function client(name, ...firstArgs) {
    const command = (args) => [findProgram(name), ...firstArgs, ...args];
    const attempt = (args, { stdin = undefined, env = {} } = {}) =>
      run(command(args), { stdin, env: environment(env) });
    async function call(args, options?) {
      const { code, stdout, stderr } = await attempt(args, options);
      if (code !== 0) throw new Error(`${name} ${args.join(" ")} failed: ${stderr}`);
      return stdout.trim();
    }
    return {
      attempt: (line, options?) => attempt(wordsOf(line), options),
      call: (line, options?) => call(wordsOf(line), options),
      start: (line) => new Program(command(wordsOf(line)), { env: environment() }),
    };
  }

  const world = {
    cluster: undefined as TestCluster,
    environment,
    client,

    /** A new namespace, and a kubectl that works in it. */
    async enter() {
      const namespace = await world.cluster.createNamespace();
      const { call, attempt, start } = client("kubectl", "--namespace", namespace);
      const json = async (line, options?) => JSON.parse(await call(["-o=json", ...wordsOf(line)], options));
      return { namespace, kubectl: Object.assign(call, { attempt, start, json }) };
    },

    write(name, text) {
      const path = join(home(), name);
      writeFileSync(path, text);
      return path;
    },

    /** Writes a kubeconfig like the admin's, with other credentials. */
    kubeconfigFor(name, user) {
      const config = parse(readFileSync(world.cluster.kubeconfig, "utf8"));
      config.users[0].user = user;
      return world.write(`${name}.kubeconfig`, JSON.stringify(config));
    },
  };

  beforeAll(async () => {
    const cluster = (world.cluster = await TestCluster.start());
    mkdirSync(home());
    await Promise.all([
      ...daemons.map((daemon) => cluster.startDaemon(daemon)),
      ...nodes.map((node) => cluster.startAgent(node)),
    ]);
  });
  afterAll(() => world.cluster?.stop());
  return world;
}

/** Arguments come as a list, or as one line if none of them holds a space. */
const wordsOf = (line) => (Array.isArray(line) ? line : line.split(" "));

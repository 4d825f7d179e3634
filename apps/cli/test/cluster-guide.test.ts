// Follows docs/cluster.md on three hosts, and kills each in turn. It takes minutes: run it with `pnpm test:cluster`.
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  built,
  describeWith,
  findProgram,
  HOSTS_NEED,
  scratchDirectory,
  TestNetwork,
  until,
} from "@reddwarf/testing";

const guide = readFileSync("docs/cluster.md", "utf8");
const step = (number) => new RegExp(`\\*\\*${number}\\. [^]*?\`\`\`\\w+\n([^]*?)\`\`\``).exec(guide)[1];
const LONG_MS = 120_000;

let directory, network, hosts;

const environmentOf = ({ name, address }) => ({
  PATH: [join(directory, "bin"), dirname(findProgram("kubectl")), process.env.PATH, "/usr/sbin"].join(":"),
  HOME: join(directory, name),
  ...Object.fromEntries(hosts.map((host) => [host.name.toUpperCase(), host.address])),
  ME: address,
  DATA: join(directory, name, "data"),
  REDIS: join(directory, name, "redis"),
  SENTINEL: join(directory, name, "sentinel"),
  KUBECONFIG: join(directory, name, "data", "kubeconfig"),
  // The hosts share this machine's files and name.
  REDDWARF_DATA_DIR: join(directory, name, "data"),
  REDDWARF_NODE_NAME: name,
  REDDWARF_SETTINGS: "/dev/null",
});
const sh = (host, script) => host.run(["sh", "-ec", script], { env: environmentOf(host) });

/** The hosts have no service manager. Their units go below a root, whose link leads back to their data. */
const AS_A_SERVICE = `reddwarf() {
  [ "$1 $2" = "service install" ] || { command reddwarf "$@"; return; }
  mkdir -p "$HOME.root$(dirname "$HOME")" && ln -sfn "$HOME" "$HOME.root$HOME"
  command reddwarf "$@" --root "$HOME.root"
  eval "exec $(sed -n 's/^ExecStart=//p' "$HOME.root/etc/systemd/system/reddwarf-$3.service")"
}`;

const terminals = new Map();
function start(host, script) {
  const program = host.spawn(["sh", "-ec", `${AS_A_SERVICE}\n${script}`], {
    env: environmentOf(host),
    detached: true,
  });
  terminals.set(host, [...(terminals.get(host) ?? []), program]);
  return program;
}

async function signalAll(host, signal) {
  const programs = terminals.get(host)?.splice(0) ?? [];
  for (const { child } of programs.filter(({ isRunning }) => isRunning)) process.kill(-child.pid, signal);
  await Promise.all(programs.map(({ finished }) => finished));
}

const readyPods = (host, name) =>
  until(async () => (await sh(host, `kubectl get deployment ${name} --no-headers`)).includes("1/1"), LONG_MS);
const deploy = (host, name, node) =>
  sh(
    host,
    `kubectl create deployment ${name} --image reddwarf.io/host --dry-run=client -o json -- sleep 3600 |
     kubectl patch --local -f - -o json -p '{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/hostname":"${node}"}}}}}' |
     kubectl apply -f -`,
  );
const isInSync = async (host) => {
  const primary = 'redis-cli --no-auth-warning -a "$(cat "$DATA/redis.password")" -h "$ME"';
  return (
    (await sh(host, `${primary} -p 26379 info sentinel`)).includes("slaves=2,sentinels=3") &&
    /master_link_status:up|connected_slaves:2/.test(await sh(host, `${primary} info replication`))
  );
};

(process.env.CLUSTER_GUIDE ? describeWith : (_needs, ...suite) => describe.skip(...suite))(
  HOSTS_NEED,
  "the guide",
  () => {
    beforeAll(async () => {
      directory = scratchDirectory();
      mkdirSync(join(directory, "bin"));
      symlinkSync(built("cli").at(-1), join(directory, "bin", "reddwarf"));
      network = await TestNetwork.start();
      hosts = [];
      for (const name of ["a", "b", "c", "d"]) hosts.push(await network.addHost(name));
    });

    afterAll(async () => {
      await Promise.all(hosts.map((host) => signalAll(host, "SIGKILL")));
      await Promise.all(hosts.map((host) => sh(host, "reddwarf reset --yes"))).finally(() => network.stop());
      rmSync(directory, { recursive: true });
    });

    test(
      "leads from one host and a node to three and a node",
      async () => {
        const [a, b, c, d] = hosts;
        await start(a, step(2)).printed(/Ctrl-C/);
        await sh(d, await sh(a, "reddwarf token create"));
        await start(d, "reddwarf agent").printed(/the node is ready/);
        await deploy(a, "first", "a");
        await readyPods(a, "first");
        await sh(a, "kubectl create secret generic early --from-literal k=v");

        const command = await sh(a, step(3));
        await Promise.all([b, c].map((host) => sh(host, command)));
        await signalAll(a, "SIGINT");
        await sh(a, step(5));
        for (const host of [a, b, c]) await start(host, step(6)).printed(/Ready to accept/);
        for (const host of [a, b, c]) await start(host, step(7)).printed(/\+monitor/);
        await Promise.all([a, b, c].map((host) => start(host, step(8)).printed(/Ctrl-C/)));

        await until(async () => {
          const seen = await sh(c, step(9));
          expect(seen.match(/ Ready /g)).toHaveLength(4);
          expect(seen).toContain([a, b, c].map(({ address }) => address).join());
        });
        // The node may still be waiting to call again, since the first server was away.
        await until(
          () => sh(d, 'grep "$B" "$DATA/agent/known-servers" && grep "$C" "$DATA/agent/known-servers"'),
          LONG_MS,
        );
        expect(await sh(b, "kubectl get secret early -o jsonpath={.data.k}")).toBe("dg==");
        expect(await sh(b, "kubectl get pods --no-headers")).toMatch(/^first-\S+ +1\/1 +Running +0 /);
      },
      3 * LONG_MS,
    );

    test.each([0, 1, 2])(
      "keeps serving while host %i is dead",
      async (index) => {
        const [victim, other, node] = [hosts[index], hosts[(index + 1) % 3], hosts[3]];
        for (const host of hosts.slice(0, 3)) await until(() => isInSync(host), LONG_MS);
        await sh(victim, `kubectl create configmap last-of-${victim.name}`);
        await network.cutOff(victim);
        await signalAll(victim, "SIGKILL");

        // The node was given only the first host's address, and has not kept the others in memory alone.
        await signalAll(node, "SIGKILL");
        await start(node, "reddwarf agent").printed(/the node is ready/);
        await until(() => deploy(other, `without-${victim.name}`, node.name));
        await readyPods(other, `without-${victim.name}`);
        await sh(other, `kubectl get configmap last-of-${victim.name}`);

        await network.reconnect(victim);
        await start(victim, step(6)).printed(/Ready to accept/);
        await start(victim, step(7)).printed(/\+monitor/);
        await start(victim, step(8)).printed(/Ctrl-C/);
        await readyPods(victim, `without-${victim.name}`);
      },
      3 * LONG_MS,
    );
  },
);

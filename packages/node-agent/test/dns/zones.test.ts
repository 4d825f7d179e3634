import { dirname } from "node:path";
import { built, describeWith, findProgram, Program, until } from "@reddwarf/testing";
import { ILLUMOS, IllumosHost } from "@reddwarf/testing/illumos";
import { shell } from "../test-node";

describeWith([...ILLUMOS, "redis-server", "curl"], "cluster DNS on simulated illumos", () => {
  let host, up;
  beforeAll(async () => (host = await IllumosHost.start({ brands: ["lx"], ownNetwork: true })));
  afterAll(() => Promise.resolve(up?.stop()).finally(() => host.stop()));

  const withRedis = ["sh", "-c", 'PATH="$PATH:$0" exec "$@"', dirname(findProgram("redis-server") ?? "")];
  const reddwarf = (...args) => new Program(host.command([...withRedis, ...built("cli"), ...args]));
  const curl = `curl -sS --cacert /var/lib/reddwarf/ca.crt -H "Authorization: Bearer $(cat /var/lib/reddwarf/admin.token)"`;
  const PODS = "https://127.0.0.1:6443/api/v1/namespaces/default/pods";

  test("a zone asks the agent at its gateway", async () => {
    expect(await reddwarf("brand", "install", "--busybox", findProgram("busybox")).finished).toMatchObject({
      code: 0,
    });
    up = reddwarf("up", "--runtime", "zones", "--pod-network", "bridge", "--dns-upstream", "none");
    await up.printed(/Ctrl-C/);
    const containers = [shell("cat /etc/resolv.conf; getent hosts kubernetes")];
    const pod = JSON.stringify({ metadata: { name: "asker" }, spec: { restartPolicy: "Never", containers } });
    await until(() => host.sh(`${curl} -f -H "Content-Type: application/json" -d @- ${PODS}`, pod));
    await until(async () =>
      expect(await host.sh(`${curl} ${PODS}/asker/log`)).toMatch(
        /^nameserver 10.88.0.1\n[^]*^10.96.0.1 +kubernetes.default.svc/m,
      ),
    );
  });
});

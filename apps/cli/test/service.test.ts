import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, freePort, RedisMember, run, scratchDirectory, until } from "@reddwarf/testing";
import { reddwarf } from "./fixture";

const SERVICES = {
  up: [],
  apiserver: [],
  scheduler: [],
  controller: [],
  agent: [],
  "host-operator": ["--kubeconfig", "/etc/other.kubeconfig"],
  redis: [],
  sentinel: ["--primary", "10.0.0.1"],
};
const AWKWARD = `/srv/a b%i$HOME"\\;'<&`;
/** illumos has it. Elsewhere, name a copy in SMF_DTD. */
const DTD = process.env.SMF_DTD ?? "/usr/share/lib/xml/dtd/service_bundle.dtd.1";

const scratch = scratchDirectory();
afterAll(() => rmSync(scratch, { recursive: true }));
const newRoot = (() => {
  let count = 0;
  return () => join(scratch, `root-${count++}`);
})();

async function service(...args) {
  const { code, stdout, stderr } = await run(reddwarf("service", ...args), { cwd: scratch });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout;
}

async function installAll(root, init) {
  for (const [name, flags] of Object.entries(SERVICES))
    await service("install", name, "--init", init, "--root", root, ...flags);
}

describe("systemd's units", () => {
  const root = newRoot();
  const unitOf = (name) => join(root, `etc/systemd/system/reddwarf-${name}.service`);
  beforeAll(() => installAll(root, "systemd"));

  test.each(["up", "agent"])("that of %s spares pods, and shares the host's mounts", (name) => {
    const unit = readFileSync(unitOf(name), "utf8");
    expect(unit).toContain("\nKillMode=process\n");
    expect(unit).not.toMatch(
      /^(Protect|Private|Read(Only|Write)|Inaccessible|Bind|Temporary|Mount|NoNew|SystemCall)/m,
    );
  });

  test("the agent's carries its brands", async () => {
    expect(readFileSync(unitOf("agent"), "utf8")).toContain(" --supported-brands reddwarf,lx");
    const given = await service("print", "agent", "--supported-brands", "lx", "--init", "systemd");
    expect(given.match(/--supported-brands \S+/g)).toEqual(["--supported-brands lx"]);
  });

  test("only files that others can't read hold the password", () => {
    const password = readFileSync(join(root, "etc/reddwarf/redis.password"), "utf8").trim();
    const holders = readdirSync(root, { recursive: true })
      .map((path) => [path, statSync(join(root, path))])
      .filter(([path, found]) => found.isFile() && readFileSync(join(root, path), "utf8").includes(password));
    expect(Object.fromEntries(holders.map(([path, { mode }]) => [path, mode & 0o777]))).toEqual({
      "etc/reddwarf/redis.password": 0o600,
      "var/lib/reddwarf-redis/redis.conf": 0o600,
      "var/lib/reddwarf-sentinel/sentinel.conf": 0o600,
    });
  });

  test("text stays text, and a path is made absolute", async () => {
    const unit = await service("print", "apiserver", "--data-dir", AWKWARD, "--", "--redis-ca", "ca.crt");
    expect(unit).toContain(String.raw` --data-dir "/srv/a b%%i$$HOME\"\\;'<&" --redis-ca ${scratch}/ca.crt`);
    expect(unit).toContain(String.raw`ReadWritePaths="/srv/a b%%i$HOME\"\\;'<&"`);
  });

  test("the sandbox follows the settings file", async () => {
    writeFileSync(join(scratch, "settings.yaml"), "data-dir: /srv/cluster\napiserver: { port: 443 }");
    const unit = await service("print", "apiserver", "--settings", "settings.yaml");
    expect(unit).toContain("\nReadWritePaths=/srv/cluster\n");
    expect(unit).toContain("\nCapabilityBoundingSet=CAP_NET_BIND_SERVICE\n");
  });

  describeWith(["systemd-analyze", "redis-server"], "by systemd's own checks", () => {
    test("all are sound", async () => {
      const verified = await run(["systemd-analyze", "verify", ...Object.keys(SERVICES).map(unitOf)]);
      expect(verified.stderr).not.toContain("reddwarf");
      expect(verified.code).toBe(0);
    });

    test.each(["apiserver", "scheduler", "controller", "host-operator", "redis", "sentinel"])(
      "%s is exposed by at most 2.5 of 10",
      async (name) => {
        const judge = ["systemd-analyze", "security", "--offline=true", "--threshold=25"];
        expect(await run([...judge, unitOf(name)])).toMatchObject({ code: 0 });
      },
    );
  });

  test("uninstall keeps the data and the password, and can be repeated", async () => {
    const own = newRoot();
    await service("install", "redis", "--root", own);
    await service("uninstall", "redis", "--root", own);
    expect(
      readdirSync(own, { recursive: true })
        .filter((path) => statSync(join(own, path)).isFile())
        .sort(),
    ).toEqual(["etc/reddwarf/redis.password", "var/lib/reddwarf-redis/redis.conf"]);
    expect(await service("uninstall", "redis", "--root", own)).toContain("nothing was changed");
  });
});

describeWith(["xmllint"], "SMF's manifests", () => {
  test("a shell gets the words that were given", async () => {
    const stdin = await service("print", "agent", "--init", "smf", "--data-dir", AWKWARD);
    const start = 'string(//exec_method[@name="start"]/@exec)';
    const { stdout: method } = await run(["xmllint", "--nonet", "--xpath", start, "-"], { stdin });
    const expanded = method.replace(/%(.)/g, (_, token) => (token === "%" ? "%" : "TOKEN"));
    const { stdout } = await run(["sh", "-c", `printf '%s\\n' ${expanded}`]);
    expect(stdout).toContain(`\nagent\n--data-dir\n${AWKWARD}\n`);
    expect(stdout).toContain("\n--supported-brands\nreddwarf,lx\n");
  });

  (existsSync(DTD) ? test : test.skip)("all follow the DTD (needs illumos, or SMF_DTD)", async () => {
    const root = newRoot();
    await installAll(root, "smf");
    const manifests = Object.keys(SERVICES).map((name) =>
      join(root, `lib/svc/manifest/site/reddwarf-${name}.xml`),
    );
    expect(await run(["xmllint", "--noout", "--nonet", "--dtdvalid", DTD, ...manifests])).toMatchObject({
      code: 0,
    });
  });
});

test.each([
  [["agent", "--max-pod", "3"], "unknown option '--max-pod'"],
  [["apiserver", "--port", "many"], "must be a whole number"],
  [["apiserver", "--redis-url", "redis://:hunter2@host"], "--redis-url holds a password"],
  [["apiserver", "--data-dir", "/a\nExecStart=b"], "control character"],
  [["agent", "--user", "daemon"], "needs root to run pods"],
  [["redis", "--bind", "all"], "must be IP addresses"],
  [["redis", "--replica-of", "10.0.0.1"], "copy it from the first Redis' host"],
  [["redis", "--tls-cert", "a"], "together"],
  [["sentinel"], "'--primary <host[:port]>' not specified"],
])("install %j is refused, and writes nothing", async (args, cause) => {
  const root = newRoot();
  const { code, stderr } = await run(reddwarf("service", "install", ...args, "--root", root));
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect(stderr).not.toContain("hunter2");
  expect(existsSync(root)).toBe(false);
});

test.each([
  ["etc/systemd/system", "reddwarf-redis.service", "was not written by reddwarf"],
  ["var/lib/reddwarf-redis", "photos", "holds other files"],
])("what the user has in %s is left alone", async (directory, name, cause) => {
  const root = newRoot();
  mkdirSync(join(root, directory), { recursive: true });
  writeFileSync(join(root, directory, name), "mine");
  const { code, stderr } = await run(reddwarf("service", "install", "redis", "--root", root));
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect(readFileSync(join(root, directory, name), "utf8")).toBe("mine");
});

describeWith(["redis-server"], "Redis and Sentinel, as configured", () => {
  /** Its data directory has the same path inside its root and outside, so it can run from here. */
  function aMember(name, port, flags) {
    const [root, dataDir] = [newRoot(), join(scratch, `a "${port}"`)];
    mkdirSync(dataDir);
    mkdirSync(join(root, "etc/reddwarf"), { recursive: true });
    writeFileSync(join(root, "etc/reddwarf/redis.password"), "s3cret\r\n");
    const configuration = join(root, dataDir, `${name}.conf`);
    const member = new RedisMember(port, [configuration, ...(name === "sentinel" ? ["--sentinel"] : [])]);
    const install = () =>
      service("install", name, "--root", root, "--data-dir", dataDir, "--port", `${port}`, ...flags);
    return Object.assign(member, { install });
  }

  test("a second install doesn't undo a failover", async () => {
    const ports = [await freePort(), await freePort(), await freePort()];
    const first = aMember("redis", ports[0], []);
    const second = aMember("redis", ports[1], ["--replica-of", `127.0.0.1:${first.port}`]);
    const sentinel = aMember("sentinel", ports[2], ["--primary", `127.0.0.1:${first.port}`, "--quorum", "1"]);
    const primary = () => sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "reddwarf");
    const all = [first, second, sentinel];
    try {
      await Promise.all(all.map((member) => member.install()));
      await first.start();
      expect(await first.call("CONFIG", "GET", "appendfsync")).toEqual(["appendfsync", "always"]);
      await second.start();
      await until(async () => (await first.call("INFO")).includes("state=online"));
      await sentinel.start();
      await until(() => sentinel.call("SENTINEL", "FAILOVER", "reddwarf"));
      await until(async () => expect(await primary()).toEqual(["127.0.0.1", `${second.port}`]));
      await Promise.all(all.map((member) => member.kill()));

      expect(await second.install()).toContain("this Redis stays the primary");
      expect(await sentinel.install()).toContain(`the primary stays 127.0.0.1:${second.port}`);
      await Promise.all([second.start(), sentinel.start()]);
      expect((await second.call("ROLE"))[0]).toBe("master");
      expect(await primary()).toEqual(["127.0.0.1", `${second.port}`]);
    } finally {
      await Promise.all(all.filter((member) => member.program).map((member) => member.kill()));
    }
  });
});

// What people get wrong on the command line.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describeWith, LocalRedis, Program, run } from "@reddwarf/testing";
import { aHost, reddwarf } from "./fixture";

let host;
beforeEach(async () => (host = await aHost()));
afterEach(() => host.remove());

const beside = (name) => join(dirname(host.dataDir), name);
const withVariables = (variables) => ({ env: { ...process.env, ...variables } });

async function expectRefusal(finishing, line) {
  const { code, stderr } = await finishing;
  expect({ code, lines: stderr.trimEnd().split("\n") }).toEqual({
    code: 1,
    lines: [expect.stringMatching(line)],
  });
}

describeWith(["redis-server"], "variables", () => {
  test.each([
    ["off", /may lose data/],
    ["", /may lose data/],
    ["never", /REDDWARF_REDIS_ALLOW_DATA_LOSS must be true or false, but is "never"/],
  ])("%j doesn't turn a switch on", async (value, line) => {
    const redis = await LocalRedis.start(["--appendonly", "no"]);
    const options = withVariables({ REDDWARF_REDIS_ALLOW_DATA_LOSS: value });
    await expectRefusal(run(host.upCommand("--redis-url", redis.url), options), line).finally(() =>
      redis.stop(),
    );
  });

  test("an empty one is unset", async () => {
    const variables = { REDDWARF_REDIS_URL: "", REDDWARF_LOG_LEVEL: "", REDDWARF_NO_AGENT: "Yes" };
    const up = new Program(host.upCommand(), withVariables(variables));
    expect((await up.printed(/It has no node[^]* agent --data-dir (\S+)/))[1]).toBe(host.dataDir);
  });
});

test.each(["--data-dir", "--health-bind", "--tls-cert"])("an empty %s", (flag) =>
  expectRefusal(run(host.upCommand(flag, "")), `${flag} .* must not be empty`),
);

test("a tilde that the shell left", () =>
  expectRefusal(
    run(reddwarf("down", "--data-dir=~/none"), withVariables({ HOME: beside("home") })),
    `no cluster in ${beside("home/none")}:`,
  ));

test("a file as the data directory", async () => {
  writeFileSync(host.dataDir, "");
  for (const finishing of [run(host.upCommand()), host.down()])
    await expectRefusal(finishing, `cannot use the data directory ${host.dataDir}: not a directory`);
});

describeWith(["root", "unshare"], "a read-only file system", () => {
  test("is named as the cause", () => {
    const readOnly = [
      "unshare",
      "-m",
      "sh",
      "-c",
      'mount -t tmpfs -o ro none "$0" && exec "$@"',
      beside("."),
    ];
    return expectRefusal(run([...readOnly, ...host.upCommand()]), /data directory .*: read-only file system/);
  });
});

test("down leaves alone a directory that holds no cluster", async () => {
  mkdirSync(host.dataDir);
  await expectRefusal(host.down(), /there is no cluster in/);
  expect(readdirSync(host.dataDir)).toEqual([]);
});

describeWith(["redis-server"], "down", () => {
  test("says whether it stopped anything", async () => {
    await host.up("--no-agent");
    expect(await host.down()).toMatchObject({ code: 0, stdout: expect.stringMatching(/have stopped/) });
    expect(await host.down()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^No .* was running/) });
  });

  test("doesn't wait for ever on a cluster that Ctrl-Z has suspended", async () => {
    const { child } = await host.up("--no-agent");
    child.kill("SIGSTOP");
    await expectRefusal(host.down(), /\.sock has not stopped.*suspended/).finally(() =>
      child.kill("SIGCONT"),
    );
  }, 60_000);
});

describeWith(["redis-server", "openssl"], "up with an address or a certificate of one's own", () => {
  async function certify(name, ...flags) {
    const files = ["-keyout", beside(`${name}.key`), "-out", beside(`${name}.crt`), "-subj", `/CN=${name}`];
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    expect((await run(["openssl", "req", "-x509", ...key, ...files, ...flags])).code).toBe(0);
  }

  async function flagsForCertificateOf(host) {
    await certify("ca");
    const issuer = ["-CA", beside("ca.crt"), "-CAkey", beside("ca.key")];
    await certify("api", ...issuer, "-addext", `subjectAltName=${host}`);
    return ["--tls-cert", beside("api.crt"), "--tls-key", beside("api.key")];
  }

  test("needs no root in the certificate's file", async () => {
    const up = await host.up("--runtime", "simulated", ...(await flagsForCertificateOf("IP:127.0.0.1")));
    expect(up.stderr).toBe("");
  });

  test("refuses a certificate for another name", async () =>
    expectRefusal(
      run(host.upCommand(...(await flagsForCertificateOf("DNS:other.test")))),
      /cannot reach the cluster's own API.*does not match/,
    ));

  test("refuses an address where it doesn't listen", () =>
    expectRefusal(run(host.upCommand("--advertise-address", "::1")), /own API.*must lead to --bind/));
});

describeWith(["redis-server", "kubectl"], "a daemon", () => {
  test("outlives a log that can't be written", async () => {
    const up = new Program([
      "sh",
      "-c",
      'exec "$@" 2</dev/null',
      "sh",
      ...host.upCommand("--no-agent", "--log-level", "debug"),
    ]);
    await up.printed(/Ctrl-C/);
    await host.kubectl("create", "configmap", "a");
    expect((await up.stop()).code).toBe(0);
  });
});

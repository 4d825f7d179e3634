import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { REDDWARF_VERSION } from "@reddwarf/core";
import { describeWith, Program, REPOSITORY, run, scratchDirectory, until } from "@reddwarf/testing";
import { ILLUMOS, IllumosHost } from "@reddwarf/testing/illumos";
import { aHost } from "./fixture";

const PROGRAMS = ["", "-apiserver", "-controller", "-node-agent", "-scheduler"].map(
  (end) => `reddwarf${end}`,
);

describeWith(["npm", "redis-server", "kubectl"], "the package", () => {
  let scratch, tarball, installed;
  const program = (name) => join(scratch, "prefix", "bin", name);

  beforeAll(async () => {
    scratch = scratchDirectory();
    const packed = await run([process.execPath, join(REPOSITORY, "scripts", "pack.js"), scratch]);
    expect(packed).toMatchObject({ code: 0 });
    tarball = packed.stdout.trim();
    const apart = ["--prefix", join(scratch, "prefix"), "--cache", join(scratch, "empty-cache")];
    const install = await run(["npm", "install", "--offline", "--global", ...apart, tarball], {
      cwd: scratch,
    });
    expect(install).toMatchObject({ code: 0 });
    installed = join(scratch, "prefix", "lib", "node_modules", "reddwarf");
  });
  afterAll(() => rmSync(scratch, { recursive: true }));

  test("has the five programs, and the plugin for kubectl", async () => {
    expect(readdirSync(program("")).sort()).toEqual(["kubectl-reddwarf", ...PROGRAMS]);
    for (const name of PROGRAMS)
      expect(await run([program(name), "--version"])).toMatchObject({
        code: 0,
        stdout: `${REDDWARF_VERSION}\n`,
      });
  });

  test("is plain JavaScript, which depends on nothing and runs nothing when it is installed", () => {
    const manifest = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
    expect(Object.keys(manifest).filter((key) => /dependencies|scripts|^os$|^cpu$/i.test(key))).toEqual([]);
    expect(manifest.version).toBe(REDDWARF_VERSION);
    const files = readdirSync(installed, { recursive: true });
    expect(files.filter((file) => /node_modules|\.(node|ts|so)$/.test(file))).toEqual([]);
  });

  test("has the licences of the libraries that it bundles, and of no tool", () => {
    const notices = readFileSync(join(installed, "THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const library of ["express", "ioredis", "tar-stream"])
      expect(notices).toMatch(
        new RegExp(`^${library} [\\d.]+ \\(MIT\\)[^=]*Permission is hereby granted`, "m"),
      );
    expect(notices).not.toMatch(/^(jest|esbuild) \d/m);
  });

  test("runs a cluster and a pod from where it is installed", async () => {
    const host = await aHost("data", [program("reddwarf")]);
    try {
      const up = await host.up();
      await host.kubectl("apply", "-f", join(installed, "examples", "hello.yaml"));
      await until(async () => expect(await host.kubectl("logs", "hello")).toMatch(/hello/i));
      expect(await host.down()).toMatchObject({ code: 0 });
      expect(await up.finished).toMatchObject({ code: 0 });
    } finally {
      await host.remove();
    }
  });

  describeWith(ILLUMOS, "on simulated illumos", () => {
    test("has the files of the reddwarf brand", async () => {
      const host = await IllumosHost.start({ brands: [] });
      try {
        const install = await host.run([process.execPath, program("reddwarf"), "brand", "install"]);
        expect(install).toMatchObject({ code: 0 });
        expect(await host.sh("cat /usr/lib/brand/reddwarf/config.xml")).toContain('name="reddwarf"');
      } finally {
        await host.stop();
      }
    });
  });

  describe("where uname says SunOS", () => {
    let checkout;
    beforeEach(() => {
      checkout = join(scratch, "a checkout");
      cpSync(join(REPOSITORY, "scripts"), join(checkout, "scripts"), { recursive: true });
      mkdirSync(join(checkout, "bin"));
      writeFileSync(join(checkout, "bin", "uname"), "#!/bin/sh\necho SunOS\n", { mode: 0o755 });
    });
    afterEach(() => rmSync(checkout, { recursive: true }));

    const script = (name, args = [], variables = {}) =>
      new Program([join(checkout, "scripts", name), ...args], {
        env: { ...process.env, PATH: join(checkout, "bin") + delimiter + process.env.PATH, ...variables },
      });

    test("scripts/start runs a cluster from the tarball in the checkout", async () => {
      cpSync(tarball, join(checkout, "reddwarf-0.1.0.tgz"));
      const start = script("start", ["--data-dir", join(checkout, "data"), "--port", "0", "--no-agent"]);
      await start.printed(/is up at/);
      const reddwarf = join(checkout, ".tools", "bin", "reddwarf");
      expect(await run([reddwarf, "down", "--data-dir", join(checkout, "data")])).toMatchObject({ code: 0 });
      expect(await start.finished).toMatchObject({ code: 0 });
    });

    test("scripts/start takes the tarball that a variable names, and unpacks it once", async () => {
      const help = () => script("start", ["--help"], { REDDWARF_PACKAGE: tarball }).finished;
      const usage = { code: 0, stdout: expect.stringContaining("Usage: reddwarf up") };
      expect(await help()).toMatchObject({ ...usage, stderr: expect.stringContaining("Unpacking") });
      expect(await help()).toMatchObject({ ...usage, stderr: expect.not.stringContaining("Unpacking") });
    });

    test.each([
      ["start", "", /Run scripts\/pack on Linux/],
      ["start", "no-such.tgz", /names no-such.tgz, which is no file/],
      ["start", join(REPOSITORY, "README.md"), /is not a package of Reddwarf/],
      ["pack", "", /can't build/],
    ])("scripts/%s says what to do with the package %j", async (name, REDDWARF_PACKAGE, advice) => {
      const finished = await script(name, [], { REDDWARF_PACKAGE }).finished;
      expect(finished).toMatchObject({ code: 1, stderr: expect.stringMatching(advice) });
    });
  });
});

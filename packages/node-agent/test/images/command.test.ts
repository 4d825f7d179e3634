import { randomBytes } from "node:crypto";
import { chmodSync, chownSync, cpSync, lstatSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { built, describeWith, ociArchive, Program, run, TestRegistry, until } from "@reddwarf/testing";
import { flatten } from "../../src/images/layer/flatten";
import { progressDisplay } from "../../src/images/progress";
import { fakeRegistry } from "./fake-registry";
import { contentsOf, imageOf, never, openStore, scratch, storePath, treeOf } from "./fixtures";

let dataDir;
beforeEach(() => (dataDir = scratch()));

const command = (...args) => [...built("cli"), "image", ...args, "--data-dir", dataDir];
const image = (args, options = {}) =>
  run(command(...args), { env: { ...process.env, DOCKER_CONFIG: dataDir }, ...options });

test("imports, lists and removes", async () => {
  const app = await imageOf(["a"]);
  const imported = await image(["import", "-"], { stdin: await ociArchive({ "r.test/app:1": app }) });
  expect(imported).toMatchObject({ code: 0, stdout: "imported r.test/app:1\n" });
  expect((await image(["ls"])).stdout.split("\n").map((line) => line.split(/ {2,}/))).toEqual([
    ["NAME", "ID", "PLATFORM", "SIZE", "PODS"],
    ["r.test/app:1", app.blobs[0].digest.slice(7, 19), `linux/${app.platform.architecture}`, "2.0 KiB", "0"],
    [""],
  ]);
  expect(await image(["rm", "absent", "r.test/app:1"])).toEqual({
    code: 1,
    stdout: "removed r.test/app:1\n",
    stderr: "reddwarf: there is no image absent\n",
  });
  expect(contentsOf(dataDir)).toEqual([]);
});

describeWith(["docker-registry"], "pull", () => {
  test("uses Docker's logins, in several processes at once", async () => {
    const registry = await TestRegistry.start({ login: true });
    try {
      const name = await registry.push("app:1", await imageOf(["a"], ["b"]));
      expect(await image(["pull", name])).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^reddwarf: cannot pull .*needs a login.*\n$/),
      });
      writeFileSync(join(dataDir, "config.json"), registry.dockerConfig);
      for (const result of await Promise.all([1, 2, 3].map(() => image(["pull", name])))) {
        expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining(`pulled ${name}`) });
      }
      expect(readdirSync(storePath(dataDir, "layers"))).toHaveLength(2);
    } finally {
      await registry.stop();
    }
  });
});

test.each(["SIGINT", "SIGKILL"])("a pull that gets %s leaves nothing for long", async (signal) => {
  const app = await imageOf(["a"], ["b"]);
  const { name } = await fakeRegistry(app, ({ part, serve }) => part === app.blobs[2] || serve());
  const program = new Program(command("pull", name), { env: { ...process.env, DOCKER_CONFIG: dataDir } });
  await until(() => readdirSync(storePath(dataDir, "layers")).length === 1).finally(() =>
    program.stop(signal),
  );
  expect(contentsOf(dataDir).length > 0).toBe(signal === "SIGKILL");
  await openStore({ dataDir });
  expect(contentsOf(dataDir)).toEqual([]);
});

describeWith(["root", "unshare"], "on a small disk", () => {
  const onSmallDisk = (script, stdin) =>
    run(
      [
        "unshare",
        "--mount",
        "sh",
        "-c",
        `mount -t tmpfs -o size=1m,nr_inodes=99 small "$0"; ${script}`,
        dataDir,
        ...built("cli"),
        "image",
      ],
      { stdin, env: { ...process.env, REDDWARF_DATA_DIR: dataDir } },
    );

  test.each([
    ["the archive", () => randomBytes(2e6)],
    ["a layer", () => Buffer.alloc(2e6)],
  ])("%s that doesn't fit leaves nothing", async (_, content) => {
    const archive = await ociArchive({
      "app:1": await imageOf(["a"], [{ name: "big", content: content() }]),
    });
    const { stdout, stderr } = await onSmallDisk('"$@" import -; find "$0" -type f', archive);
    expect(stderr).toMatch(/reddwarf: cannot import the archive: the disk is full\n$/);
    expect(stdout).toBe("");
  });

  test("an image can be removed when not one more directory fits", async () => {
    const script =
      '"$@" import -; for n in $(seq 99); do mkdir "$0/$n"; done; "$@" rm app:1; find "$0" -type f';
    const { stdout, stderr } = await onSmallDisk(script, await ociArchive({ "app:1": await imageOf(["a"]) }));
    expect(stderr).toContain("No space left");
    expect(stdout).toMatch(/removed app:1\n$/);
  });
});

describeWith(["root"], "without root", () => {
  test("layers stay the user's, and flatten to the same files", async () => {
    // The user may be unable to reach the repository, or Node.
    const programs = scratch();
    cpSync(dirname(built("cli")[1]), programs, { recursive: true });
    cpSync(process.execPath, join(programs, "node"));
    writeFileSync(join(programs, "package.json"), '{"type":"module"}');
    chmodSync(programs, 0o755);
    chownSync(dataDir, 65534, 65534);
    const asUser = (args, stdin) =>
      run([join(programs, "node"), join(programs, "reddwarf.js"), "image", ...args, "--data-dir", dataDir], {
        uid: 65534,
        gid: 65534,
        cwd: programs,
        stdin,
      });

    const app = await imageOf(
      [{ name: "d/", mode: 0o500 }, "d/old", { name: "su", mode: 0o4111 }],
      ["d/.wh.old"],
    );
    expect(await asUser(["import", "-"], await ociArchive({ "app:1": app }))).toMatchObject({ code: 0 });
    const layers = readdirSync(storePath(dataDir, "layers"))
      .map((id) => storePath(dataDir, "layers", id, "fs"))
      .sort((a, b) => readdirSync(b).length - readdirSync(a).length);
    expect(lstatSync(join(layers[0], "su"))).toMatchObject({ uid: 65534, mode: 0o100711 });
    const root = scratch();
    await flatten(layers, root, never);
    expect(treeOf(root)).toEqual({ d: "/", su: "" });

    expect((await image(["ls"])).stderr).toContain("belongs to user 65534");
    expect(await asUser(["rm", "app:1"])).toMatchObject({ code: 0 });
    expect(contentsOf(dataDir)).toEqual([]);
  });
});

describe("progress", () => {
  function shown(terminal) {
    const written = [];
    const report = progressDisplay({ ...terminal, write: (text) => written.push(text) });
    for (const [phase, doneBytes] of [
      ["waiting", 0],
      ["downloading", 1024],
      ["done", 2048],
    ]) {
      report({ digest: `sha256:${"a".repeat(64)}`, phase, doneBytes, totalBytes: 2048 });
    }
    return written;
  }

  test("is plain lines in a pipe", () => {
    expect(shown({})).toEqual(["aaaaaaaaaaaa downloading (2.0 KiB)\n", "aaaaaaaaaaaa done (2.0 KiB)\n"]);
  });

  test("is a bar that is drawn over on a terminal", () => {
    const bar = "█".repeat(14) + "░".repeat(14);
    expect(shown({ isTTY: true })[1]).toBe(
      `\x1b[1Aaaaaaaaaaaaa downloading ${bar} 1.0 KiB / 2.0 KiB\x1b[K\n`,
    );
    expect(shown({ isTTY: true, columns: 13 })[0]).toBe("aaaaaaaaaaaa\x1b[K\n");
  });
});

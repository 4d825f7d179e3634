// Nodes as releases left them, each with its cluster. Their keys were made for these tests alone.
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith, REPOSITORY, run, until } from "@reddwarf/testing";
import { aHost, reddwarf } from "../fixture";

const HERE = join(REPOSITORY, "apps/cli/test/saved");
const SAVED = readdirSync(HERE).filter((name) => /^agent-format-\d+\.tar\.gz$/.test(name));

async function unpack(name, dataDir) {
  expect(await run(["tar", "-xzf", join(HERE, name), "--no-same-owner", "-C", dataDir])).toMatchObject({
    code: 0,
  });
  const savedFrom = readFileSync(join(dataDir, "saved-from"), "utf8");
  for (const entry of readdirSync(join(dataDir, "agent"), { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (path.endsWith(".json"))
      writeFileSync(path, readFileSync(path, "utf8").replaceAll(savedFrom, realpathSync(dataDir)));
  }
}

describeWith(["redis-server", "kubectl", "tar"], "a saved node", () => {
  let host, up, format;
  beforeEach(async () => {
    host = await aHost();
    format = join(host.dataDir, "agent/format");
    mkdirSync(join(host.dataDir, "agent"), { recursive: true });
  });
  afterEach(async () => {
    await up?.stop("SIGTERM");
    await host.remove();
  });

  test.each(SAVED)("%s starts with its logs, images and volumes", async (name) => {
    await unpack(name, host.dataDir);
    up = await host.up("--runtime", "process", "--node-name", "saved");
    await until(async () => expect(await host.kubectl("logs", "counter")).toBe("hello\nhello\n"));
    expect(await host.kubectl("logs", "counter", "--previous")).toBe("hello\n");
    expect(await host.kubectl("logs", "finished")).toBe("last words\n");
    // So a new format needs a saved node of its own.
    expect(readFileSync(format, "utf8")).toBe(`${SAVED.length}\n`);
  });

  test.each([
    [
      "99\n",
      ["up", "--port", "0", "--pod-network", "loopback"],
      /has format 99, and this release knows none after \d/,
    ],
    ["99\n", ["reset", "--yes"], /has format 99/],
    ["99\n", ["image", "ls"], /has format 99/],
    ["two", ["down"], /format is damaged/],
  ])("of the format %j is refused by %j, and left as it is", async (text, command, complaint) => {
    writeFileSync(format, text);
    const { code, stderr } = await run(reddwarf(...command, "--data-dir", host.dataDir));
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(complaint) });
    expect(readdirSync(join(host.dataDir, "agent"))).toEqual(["format"]);
    expect(readFileSync(format, "utf8")).toBe(text);
  });
});

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, takeSettings } from "@reddwarf/daemon";
import { agentCommand } from "@reddwarf/node-agent/command";
import { built, run, scratchDirectory } from "@reddwarf/testing";
import { downCommand } from "../src/down";
import { upCommand } from "../src/up";

const scratch = scratchDirectory();
const file = join(scratch, "settings.yaml");
afterAll(() => rmSync(scratch, { recursive: true }));

/** The flags that a command would act on. */
async function flagsOf(line, settings, variables = {}) {
  writeFileSync(file, settings);
  const environment = jest.replaceProperty(process, "env", variables);
  try {
    let flags;
    const program = new Command("reddwarf");
    for (const command of [upCommand(), downCommand(), agentCommand()]) {
      command.exitOverride().configureOutput({ writeErr: () => undefined });
      program.addCommand(command.action((given) => void (flags = given)));
    }
    takeSettings(program);
    await program.parseAsync([...line.split(" "), "--settings", file], { from: "user" });
    return flags;
  } finally {
    environment.restore();
  }
}

test("a flag wins over a variable, that over a section, and that over the top", async () => {
  const settings = "up:\n  port: 1\n  max-pods: 1\n  log-level: debug\nlog-level: error\nredis-prefix: top";
  const variables = { REDDWARF_PORT: "2", REDDWARF_MAX_PODS: "2", REDDWARF_LOG_LEVEL: "" };
  expect(await flagsOf("up --port 3", settings, variables)).toMatchObject({
    port: 3,
    maxPods: 2,
    logLevel: "debug",
    redisPrefix: "top",
  });
});

test("a variable turns off a switch that the file turns on", async () => {
  const settings = "up: { no-agent: yes, own-network: true }";
  expect(await flagsOf("up", settings)).toMatchObject({ agent: false, ownNetwork: true });
  expect(await flagsOf("up", settings, { REDDWARF_NO_AGENT: "false" })).toMatchObject({ agent: true });
});

test.each([
  ["an empty file", "up", "", { port: 6443 }],
  ["an empty section", "up", "# nothing yet\nup:\n", { port: 6443 }],
  ["Windows' line ends and mark", "up", "\uFEFFup:\r\n  port: 7\r\n", { port: 7 }],
  ["carriage returns alone", "up", "# ours\rup:\r  port: 7\r", { port: 7 }],
  ["JSON", "up", '{"up": {"port": 7, "no-agent": true}}', { port: 7, agent: false }],
  ["a list", "up", "up:\n  tls-san: [a.example, 10.0.0.1]", { tlsSan: ["a.example", "10.0.0.1"] }],
  ["a map", "up", "up:\n  node-labels: { rack: 04, ssd: no }", { nodeLabels: { rack: "04", ssd: "no" } }],
  ["an alias", "up", "agent: &node { max-pods: 9 }\nup: *node", { maxPods: 9 }],
  ["a path beside the file", "agent", "agent: { kubeconfig: a }", { kubeconfig: join(scratch, "a") }],
  ["up's section for down", "down", "up: { data-dir: /srv/a, port: 1 }", { dataDir: "/srv/a" }],
  ["no other command's section", "up", "agent: { port: 1 }", { port: 6443 }],
])("reads %s", async (_name, line, settings, flags) => {
  expect(await flagsOf(line, settings)).toMatchObject(flags);
});

test.each([
  ["up:\n  prot: 1", "line 2: up.prot is no flag"],
  ["up:\n  maxPods: 1", "line 2: up.maxPods is no flag: did you mean max-pods?"],
  ["up:\n  port: many", "line 2: up.port is invalid. It must be a whole number from 0 to 65535."],
  ["agent:\n  runtime: docker", "line 2: agent.runtime is invalid. Allowed choices are auto,"],
  ["up:\n  no-agent: perhaps", "line 2: up.no-agent must be true or false"],
  ["up:\n  port:", "line 2: up.port has no value"],
  ["up:\n  port: [[1]]", "line 2: up.port must be a value"],
  ["up:\n  port: 1\n  port: 2", "line 3: Map keys must be unique"],
  ["up:\n\tport: 1", "line 2: Tabs are not allowed"],
  ["up: 1", "line 1: up must hold flags"],
  ["port: 1", 'line 1: port belongs in a command\'s section: indent it under "up:" or "agent:"'],
  ["agnet: {}", "line 1: agnet is neither a section"],
  ["PORT=1", "line 1: settings are written as name: value"],
  ["up: {}\n---\nup: {}", "line 2: a second document begins"],
])("refuses %j", async (settings, cause) => {
  await expect(flagsOf("up", settings)).rejects.toThrow(`${file}, ${cause}`);
});

test("a flag that is required is still asked for", async () => {
  const command = new Command("x").exitOverride().configureOutput({ writeErr: () => undefined });
  takeSettings(
    command.addOption(
      upCommand()
        .options.find(({ long }) => long === "--tls-key")
        .makeOptionMandatory(),
    ),
  );
  await expect(command.action(() => undefined).parseAsync([], { from: "user" })).rejects.toThrow(
    "required option '--tls-key <file>' not specified",
  );
});

test.each([
  ["", join(scratch, "cluster", "kubeconfig")],
  [join(scratch, "other"), join(scratch, "other")],
])("with KUBECONFIG=%j, a client looks for %s", async (KUBECONFIG, path) => {
  writeFileSync(file, "data-dir: cluster");
  const env = { ...process.env, KUBECONFIG };
  expect((await run([...built("cli"), "token", "list", "--settings", file], { env })).stderr).toContain(path);
});

test("a daemon's own program reads its section, and passes over the others", async () => {
  writeFileSync(file, "up: { port: 1 }\nscheduler: { kubeconfig: absent }");
  const { code, stderr } = await run([...built("scheduler"), "--settings", file]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(join(scratch, "absent")) });
});

test.each([
  [join(scratch, "absent"), "no such file or directory"],
  ["/dev/zero", "is larger than 1 MiB"],
])("refuses the file %s", async (path, cause) => {
  const { code, stderr } = await run([...built("cli"), "down", "--settings", path]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
});

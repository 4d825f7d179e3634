import { spawn } from "node:child_process";
import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { REDDWARF_VERSION } from "@reddwarf/core";
import { takeSettings } from "@reddwarf/daemon";
import {
  built,
  describeWith,
  findProgram,
  REPOSITORY,
  run,
  scratchDirectory,
  until,
} from "@reddwarf/testing";
import yaml from "yaml";
import { candidates, FILES } from "../src/completion/candidates";
import { program } from "../src/program";
import { reddwarf } from "./fixture";

const everyCommand = (command) => [command, ...command.commands.flatMap(everyCommand)];
const nameOf = (command) => (command.parent ? `${nameOf(command.parent)} ` : "") + command.name();

/** Rejects where the program would refuse the line. Nothing acts. */
async function parse(words) {
  const root = program();
  for (const command of everyCommand(root)) {
    command.exitOverride().configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
    if (command.commands.length === 0) command.action(() => undefined);
  }
  takeSettings(root);
  const withoutFile = words.map((word, index) => (words[index - 1] === "--settings" ? "/dev/null" : word));
  await root.parseAsync(withoutFile, { from: "user" }).catch((error) => {
    if (error.exitCode !== 0) throw error;
  });
}

describe("--help", () => {
  const commands = everyCommand(program()).filter((command) => command.name() !== "__complete");

  test.each(commands.map((command) => [nameOf(command), command]))(
    "of %s has examples, which parse",
    async (name, command) => {
      let help = "";
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      expect(help).toContain(`\nExamples:\n  ${name}`);
      for (const example of help.split("\nExamples:\n")[1].trim().split("\n")) {
        const [, ...words] = example.trim().replace("$HASH", "0".repeat(64)).split(" ");
        await parse(words);
        // A service's further flags are checked only as it acts.
        if (
          words
            .slice(0, 2)
            .join(" ")
            .match(/^service (install|print)$/)
        )
          expect(await run(reddwarf("service", "print", ...words.slice(2)))).toMatchObject({ code: 0 });
      }
    },
  );

  test("an example with a wrong flag would be noticed", () =>
    expect(parse(["up", "--prot", "1"])).rejects.toThrow("unknown option"));

  test("of a daemon's own program names that program", async () => {
    expect((await run([...built("scheduler"), "--help"])).stdout).toContain(
      "\n  reddwarf-scheduler --kubeconfig",
    );
  });
});

test.each(["up", "token create", "service install agent"])("%s takes --version", async (line) => {
  expect(await run(reddwarf(...line.split(" "), "--version"))).toMatchObject({
    code: 0,
    stdout: `${REDDWARF_VERSION}\n`,
  });
});

describe("completion", () => {
  test.each([
    ["do", ["down", "doctor"]],
    ["_", []],
    ["help ima", ["image"]],
    ["image --data-dir x", []],
    ["serve --tls-k", ["--tls-key"]],
    ["up --runtime s", ["simulated"]],
    ["up --port 1 --runtime=z", ["zones"]],
    ["up --port ", []],
    ["up --data-dir ", [FILES]],
    ["restore --replace ", [FILES]],
    ["service install --init smf s", ["scheduler", "sentinel"]],
    ["service install agent --supp", ["--supported-brands"]],
    ["service print redis --rep", ["--replica-of"]],
  ])("of %j", (line, words) => {
    expect(candidates(program(), line.split(" ")).map((each) => each.split("\t")[0])).toEqual(words);
  });

  const scratch = scratchDirectory();
  const env = { ...process.env, HOME: scratch, PATH: scratch + delimiter + process.env.PATH, TERM: "dumb" };
  const LINES = [
    ["reddwarf zonec", "reddwarf zonecfg"],
    ["reddwarf up --runtime=sim", "--runtime=simulated"],
    ["reddwarf restore only-", "only-file"],
  ];
  beforeAll(() => {
    symlinkSync(built("cli")[1], join(scratch, "reddwarf"));
    writeFileSync(join(scratch, "only-file"), "");
  });
  afterAll(() => rmSync(scratch, { recursive: true }));

  for (const [shell, start, setUp] of [
    ["bash", "bash --norc", ""],
    ["zsh", "zsh -f", "bindkey -e; autoload compinit; compinit -u -D;"],
  ]) {
    describeWith([shell, "script"], `in ${shell}`, () => {
      test("a tab completes commands, values and files", async () => {
        const terminal = spawn("script", ["-qfc", start, "/dev/null"], { env, cwd: scratch });
        let screen = "";
        terminal.stdout.on("data", (text) => (screen += text));
        const type = (text) => terminal.stdin.write(text);
        try {
          type(`${setUp} source <(reddwarf completion ${shell}); echo RE''ADY\n`);
          await until(() => expect(screen).toContain("READY"));
          for (const [typed, completed] of LINES) {
            // Ctrl-A goes to the line's start, so that it is echoed and not run.
            type(`${typed}\t\x01echo GO''T \n`);
            await until(() => expect(screen).toMatch(new RegExp(`GOT .*${completed}`)));
          }
        } finally {
          terminal.kill("SIGKILL");
        }
      });
    });
  }

  describeWith(["fish"], "in fish", () => {
    test.each(LINES)("%s", async (typed, completed) => {
      const script = "reddwarf completion fish | source; complete -C $argv[1]";
      const { stdout } = await run(["fish", "--no-config", "-c", script, typed], { env, cwd: scratch });
      expect(stdout.trim().split("\t")[0]).toBe(completed.split(" ").at(-1));
    });
  });
});

describe("docker/", () => {
  const file = join(REPOSITORY, "docker/compose.yaml");
  const { services } = yaml.parse(readFileSync(file, "utf8"), { merge: true });

  test.each(["apiserver", "scheduler", "controller", "node-agent"])(
    "has an image of %s, whose flags parse",
    async (name) => {
      const stages = readFileSync(join(REPOSITORY, "docker/Dockerfile"), "utf8").split(/^FROM .* AS /m);
      expect(stages.find((stage) => stage.startsWith(services[name].build.target))).toContain(
        `/dist/reddwarf-${name}.js"]`,
      );
      await parse([name.replace("node-", ""), ...services[name].command]);
    },
  );

  describeWith(["docker-compose"], "by Compose's own check", () => {
    test("the file is sound", async () => {
      const checked = await run([findProgram("docker-compose"), "-f", file, "config", "--quiet"]);
      expect(checked).toMatchObject({ code: 0, stderr: "" });
    });
  });
});

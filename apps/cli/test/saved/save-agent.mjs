// Saves a node as a power cut leaves it, for agent-formats.test.ts: `node save-agent.mjs PATH/TO/reddwarf.js OUTPUT.tar.gz`.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [program, output] = process.argv.slice(2).map((path) => resolve(path));
const cwd = realpathSync(mkdtempSync(join(tmpdir(), "reddwarf-save-")));
const dataDir = join(cwd, "data");
const run = (command, ...args) => execFileSync(command, args, { cwd });
const write = (name, content) => writeFileSync(join(cwd, name), content);
const reddwarf = (...args) => [process.execPath, program, ...args, "--data-dir", dataDir];
const kubectl = (...args) => run("kubectl", "--kubeconfig", join(dataDir, "kubeconfig"), ...args);

write("greeting", "hello\n");
run("tar", "-cf", "layer.tar", "greeting");
const layer = `sha256:${createHash("sha256")
  .update(readFileSync(join(cwd, "layer.tar")))
  .digest("hex")}`;
write(
  "config.json",
  JSON.stringify({ os: "linux", architecture: "amd64", rootfs: { type: "layers", diff_ids: [layer] } }),
);
write(
  "manifest.json",
  JSON.stringify([{ Config: "config.json", RepoTags: ["example.com/greeting:1"], Layers: ["layer.tar"] }]),
);
run("tar", "-cf", "image.tar", "manifest.json", "config.json", "layer.tar");
run(...reddwarf("image", "import", "image.tar"));

const [node, ...args] = reddwarf(
  "up",
  "--port",
  "0",
  "--runtime",
  "process",
  "--pod-network",
  "loopback",
  "--node-name",
  "saved",
);
const up = spawn(node, args);
await once(up.stdout, "data");
kubectl("apply", "-f", join(import.meta.dirname, "agent-pods.yaml"));
kubectl("wait", "--for=jsonpath={.status.phase}=Failed", "pod/finished");
kubectl("wait", "--for=condition=Ready", "pod/counter");
up.kill();
await once(up, "close");

// Records hold absolute paths, which the test has to move.
write("data/saved-from", dataDir);
run("tar", "-czf", output, "-C", dataDir, ".");
run(...reddwarf("down"));
rmSync(cwd, { recursive: true });

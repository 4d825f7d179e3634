// How long a pod takes from its creation to Running, beside a bare `runc run`, and the memory that each further pod costs.
// Needs root, runc, conmon, nftables and a static busybox, and `pnpm build` first.   node bench/pod-start.mjs [pods]
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import https from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const PODS = Number(process.argv[2] ?? 50);
const WARM_UP_PODS = 5;
const IMAGE = "localhost/bench:1";
const PROGRAM = fileURLToPath(new URL("../apps/cli/dist/reddwarf.js", import.meta.url));
const POD_PATH = "/api/v1/namespaces/default/pods";

const scratch = mkdtempSync(join(tmpdir(), "reddwarf-bench-"));
const dataDir = join(scratch, "data");
const reddwarf = (...args) =>
  execFileSync(process.execPath, [PROGRAM, ...args, "--data-dir", dataDir], { stdio: "pipe" });

/** Makes a bundle with busybox, and imports the same files as an image. */
function prepareImage() {
  const inScratch = (program, ...args) => execFileSync(program, args, { cwd: scratch });
  const writeJson = (name, value) => writeFileSync(join(scratch, name), JSON.stringify(value));
  mkdirSync(join(scratch, "rootfs"));
  copyFileSync("/bin/busybox", join(scratch, "rootfs", "busybox"));
  inScratch("tar", "-cf", "layer.tar", "-C", "rootfs", "busybox");
  const digest = `sha256:${createHash("sha256")
    .update(readFileSync(join(scratch, "layer.tar")))
    .digest("hex")}`;
  const architecture = { x64: "amd64" }[process.arch] ?? process.arch;
  writeJson("image.json", {
    os: "linux",
    architecture,
    config: {},
    rootfs: { type: "layers", diff_ids: [digest] },
  });
  writeJson("manifest.json", [{ Config: "image.json", RepoTags: [IMAGE], Layers: ["layer.tar"] }]);
  inScratch("tar", "-cf", "image.tar", "manifest.json", "image.json", "layer.tar");
  reddwarf("image", "import", join(scratch, "image.tar"));

  inScratch("runc", "spec");
  const config = JSON.parse(readFileSync(join(scratch, "config.json"), "utf8"));
  Object.assign(config.process, { terminal: false, args: ["/busybox", "true"], rlimits: [] });
  writeJson("config.json", config);
}

function timeBareRunc() {
  const began = performance.now();
  execFileSync("runc", ["--root", join(scratch, "runc"), "run", `reddwarf-bench-${process.pid}`], {
    cwd: scratch,
  });
  return performance.now() - began;
}

async function startCluster() {
  const flags = [
    "--data-dir",
    dataDir,
    "--port",
    "0",
    "--own-network",
    "--pod-network",
    "bridge",
    "--runtime",
    "runc",
    "--max-pods",
    String(PODS + WARM_UP_PODS),
  ];
  const up = spawn(process.execPath, [PROGRAM, "up", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(up, "exit").then(() => [""]);
  const [banner] = await Promise.race([once(up.stdout.resume(), "data"), exited]);
  const [server] = /https:\S+/.exec(banner) ?? [];
  if (!server) throw new Error("reddwarf up did not start");
  const agent = new https.Agent({ keepAlive: true, ca: readFileSync(join(dataDir, "ca.crt")) });
  const token = readFileSync(join(dataDir, "admin.token"), "utf8").trim();
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const call = async (method, path, body) => {
    const [response] = await once(
      https.request(server + path, { method, agent, headers }).end(JSON.stringify(body)),
      "response",
    );
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${await response.toArray()}`);
    return response.on("error", () => undefined);
  };
  return { pid: up.pid, call, close: () => agent.destroy() };
}

/** Through the scheduler, until a watcher sees it. */
async function timePod({ call }, events, name) {
  const containers = [{ name: "main", image: IMAGE, command: ["/busybox", "sleep", "100000"] }];
  const began = performance.now();
  (
    await call("POST", POD_PATH, { apiVersion: "v1", kind: "Pod", metadata: { name }, spec: { containers } })
  ).resume();
  for (;;) {
    const { metadata, status } = JSON.parse((await events.next()).value).object;
    if (metadata.name !== name) continue;
    if (status.containerStatuses?.[0].state.running) return performance.now() - began;
    if (performance.now() - began > 30_000 || status.phase !== "Pending")
      throw new Error(JSON.stringify(status));
  }
}

/** Proportional set sizes in KiB. `reddwarf up` holds the agent and the whole control plane. */
function measureMemory(upPid) {
  const read = (pid, file) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "utf8");
    } catch {
      return "";
    }
  };
  const sum = (pids) =>
    pids.reduce(
      (total, pid) => total + Number(/^Pss:\s+(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1] ?? 0),
      0,
    );
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const supervisors = pids.filter(
    (pid) => read(pid, "comm") === "conmon\n" && read(pid, "cmdline").includes(dataDir),
  );
  const childrenOf = (parents) =>
    pids.filter((pid) => parents.includes(/^PPid:\s+(\d+)/m.exec(read(pid, "status"))?.[1]));
  // Under --own-network it is two processes.
  const up = [upPid, ...childrenOf([String(upPid)])];
  return { conmon: sum(supervisors), container: sum(childrenOf(supervisors)), "reddwarf up": sum(up) };
}

function printTimes(what, times) {
  const at = (share) => times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))].toFixed(0);
  console.log(`${what}: median ${at(0.5)} ms, 90th percentile ${at(0.9)} ms, worst ${at(1)} ms`);
}

let cluster;
try {
  prepareImage();
  printTimes("bare runc run", Array.from({ length: PODS }, timeBareRunc));
  cluster = await startCluster();
  const lines = createInterface({ input: await cluster.call("GET", `${POD_PATH}?watch=true`) });
  const events = lines.on("error", () => undefined)[Symbol.asyncIterator]();
  for (let index = 0; index < WARM_UP_PODS; index++) await timePod(cluster, events, `warm-up-${index}`);
  await sleep(1000);
  const before = measureMemory(cluster.pid);
  const times = [];
  for (let index = 0; index < PODS; index++) times.push(await timePod(cluster, events, `pod-${index}`));
  await sleep(1000);
  const parts = Object.entries(measureMemory(cluster.pid)).map(([part, size]) => [
    part,
    (size - before[part]) / PODS / 1024,
  ]);
  printTimes(`create to Running, ${PODS} pods one after another`, times);
  const total = parts.reduce((sum, [, size]) => sum + size, 0);
  console.log(
    `each further pod: ${total.toFixed(2)} MiB (${parts.map(([part, size]) => `${part} ${size.toFixed(2)}`).join(", ")})`,
  );
} finally {
  cluster?.close();
  reddwarf("down");
  rmSync(scratch, { recursive: true });
}

// Saves a store as a release leaves it, for formats.test.ts: `node save-store.mjs PATH/TO/reddwarf.js OUTPUT.json.gz`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";

const [program, output] = process.argv.slice(2);
const dataDir = mkdtempSync(join(tmpdir(), "reddwarf-save-"));
const up = spawn(process.execPath, [program, "up", "--data-dir", dataDir, "--port", "0", "--no-agent"]);
await once(up.stdout, "data");
const kubectl = (...args) => execFileSync("kubectl", ["--kubeconfig", join(dataDir, "kubeconfig"), ...args]);
kubectl("apply", "-f", join(import.meta.dirname, "objects.yaml"));
kubectl("wait", "--for=jsonpath={.status.replicas}=2", "deployment/web");
const { items } = JSON.parse(kubectl("get", "secrets,configmaps,services,deployments,pods", "-o", "json"));
up.kill();
await once(up, "close");

const files = readdirSync(dataDir, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map(({ parentPath, name }) => join(parentPath, name))
  .map((path) => [relative(dataDir, path), readFileSync(path, "base64")]);
writeFileSync(output, gzipSync(JSON.stringify({ items, files: Object.fromEntries(files) }), { level: 9 }));
rmSync(dataDir, { recursive: true });

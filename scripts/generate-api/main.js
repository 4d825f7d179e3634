// Regenerates the structure of the built-in kinds from a real Kubernetes.
// usage: node scripts/generate-api/main.js KUBECONFIG PATH_OF_KUBE_APISERVER
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { readGoStructs } from "./go-structs.js";
import { buildStructure } from "./structure.js";
import { printResources, printTypes } from "./typescript.js";

const GROUP_VERSIONS = [
  "v1",
  "apps/v1",
  "batch/v1",
  "autoscaling/v2",
  "autoscaling/v1",
  "policy/v1",
  "networking.k8s.io/v1",
  "discovery.k8s.io/v1",
  "storage.k8s.io/v1",
  "scheduling.k8s.io/v1",
  "node.k8s.io/v1",
  "coordination.k8s.io/v1",
  "events.k8s.io/v1",
  "rbac.authorization.k8s.io/v1",
  "certificates.k8s.io/v1",
  "authentication.k8s.io/v1",
  "authorization.k8s.io/v1",
  "resource.k8s.io/v1",
  "apiextensions.k8s.io/v1",
  "admissionregistration.k8s.io/v1",
  "apiregistration.k8s.io/v1",
];

const [kubeconfig, executable] = process.argv.slice(2);
if (!executable) throw new Error("usage: main.js KUBECONFIG PATH_OF_KUBE_APISERVER");

const get = (path) =>
  JSON.parse(
    execFileSync("kubectl", ["--kubeconfig", kubeconfig, "get", "--raw", path], { maxBuffer: 2 ** 26 }),
  );
const write = (path, text) => writeFileSync(new URL(`../../packages/${path}`, import.meta.url), text);

const schemas = {};
const resources = [];
for (const groupVersion of GROUP_VERSIONS) {
  const [version, group = ""] = groupVersion.split("/").reverse();
  const path = `${group ? "apis" : "api"}/${groupVersion}`;
  Object.assign(schemas, get(`/openapi/v3/${path}`).components.schemas);
  const served = get(`/${path}`).resources.filter(({ name }) => !name.includes("/"));
  resources.push(...served.map((resource) => ({ ...resource, group, version })));
}

const table = buildStructure(schemas, readGoStructs(readFileSync(executable)));
const rows = Object.entries(table).map(([name, type]) => `${JSON.stringify(name)}:${JSON.stringify(type)}`);
write("core/src/api/structure.generated.json", `{\n${rows.join(",\n")}\n}\n`);
write("core/src/api/types.generated.ts", printTypes(table));
write("core/src/api/resources.generated.ts", printResources(table, resources));

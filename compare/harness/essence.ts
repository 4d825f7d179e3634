// What is compared of an answer: all but ids, times, addresses, wording and the work of controllers.
import { isJsonObject } from "@reddwarf/core";
import type { Answer } from "@reddwarf/testing";

const CONTROLLERS = /^(kube-(controller-manager|scheduler)|service-cidr-controller|reddwarf.*)$/;
const HOUR_MS = 3_600_000;

/** Text that is chosen by chance. */
const MASKS: [RegExp, string][] = [
  [/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "UID"],
  [/(kube-api-access|generated)-[a-z0-9]{5}/g, "$1-XXXXX"],
  [/\b10\.96\.\d+\.\d+/g, "SERVICE-IP"],
  [/:3\d{4}\//g, ":NODE-PORT/"],
  [/^eyJ[\w-]+\.[\w-]+\.[\w-]+$/, "TOKEN"],
];
const OPAQUE_KEYS = ["uid", "resourceVersion", "continue", "nodePort", "healthCheckNodePort"];
const BY_KIND = new Map([
  ["Status", statusOf],
  ["Table", tableOf],
  // Whether the admin has a uid depends on how the peer was set up.
  ["CertificateSigningRequest", (request) => ({ ...request, spec: { ...request.spec, uid: undefined } })],
]);

export function essenceOf({ code, headers, body }: Answer) {
  return {
    code,
    type: headers["content-type"]?.replace(/; ?charset=utf-8/, ""),
    warns: "warning" in headers,
    body: masked(body),
  };
}

export function masked(value, key = "") {
  if (OPAQUE_KEYS.includes(key) && value) return "SOME";
  if (typeof value === "string") return maskedText(value);
  if (key === "managedFields" && Array.isArray(value)) return ownersIn(value);
  if (key === "conditions" && Array.isArray(value))
    return value.map((item) => masked({ ...item, message: undefined }));
  if (key === "taints" && Array.isArray(value)) return withoutNotReady(value);
  if (Array.isArray(value)) return value.map((item) => masked(item));
  if (!isJsonObject(value)) return value;
  const plain = BY_KIND.get(value.kind)?.(value) ?? value;
  const children = Object.entries(plain).map(([name, child]) => [name, masked(child, name)]);
  return Object.fromEntries(children.filter(([, child]) => child !== undefined));
}

function maskedText(text: string): string {
  const fromNowMs = /^\d{4}-\d\d-\d\dT/.test(text) ? Date.parse(text) - Date.now() : NaN;
  if (Math.abs(fromNowMs) < 100 * HOUR_MS) return `NOW + ${Math.round(fromNowMs / HOUR_MS)} h`;
  return MASKS.reduce((result, [pattern, mask]) => result.replace(pattern, mask), text);
}

/** Whether a new node gets this taint is a flag of the peer's. */
function withoutNotReady(taints) {
  const others = taints.filter(({ key }) => key !== "node.kubernetes.io/not-ready");
  return others.length > 0 ? masked(others) : undefined;
}

/** Entries are ordered by the second in which they were written, so here they go by name. */
function ownersIn(entries) {
  const owners = Object.fromEntries(
    entries
      .filter(({ manager }) => !CONTROLLERS.test(manager))
      .map(({ manager, operation, apiVersion, subresource = "", time, fieldsV1 }) => [
        [manager, operation, apiVersion, subresource].join(" ").trim(),
        // Kubernetes forgets the time of an apply to a Scale.
        { hasTime: subresource === "scale" || Boolean(time), fields: maskedKeys(fieldsV1) },
      ]),
  );
  return Object.keys(owners).length > 0 ? owners : undefined;
}

const maskedKeys = (fields = {}) =>
  Object.fromEntries(Object.entries(fields).map(([step, below]) => [maskedText(step), maskedKeys(below)]));

function statusOf({ status, reason, code, details }) {
  const causes = details?.causes?.map(({ reason, field = "" }) => [`${field} ${reason}`.trim(), true]);
  return { status, reason, code, causes: causes && Object.fromEntries(causes) };
}

function tableOf({ columnDefinitions, rows, ...table }) {
  const ageless = (cell) => (typeof cell === "string" ? cell.replace(/^(\d+m)?\d+s$|^\d+m$/, "AGE") : cell);
  return {
    ...table,
    columnDefinitions: columnDefinitions?.map((column) => ({ ...column, description: undefined })),
    rows: rows?.map((row) => ({ ...row, cells: row.cells.slice(0, columnDefinitions.length).map(ageless) })),
  };
}

/** One line for each value, such as `spec.ports.0.port = 80`. */
function linesOf(value, path: string): string[] {
  if (value === undefined) return [];
  const children = value && typeof value === "object" ? Object.entries(value) : [];
  if (children.length === 0) return [`${path} = ${JSON.stringify(value).slice(0, 1000)}`];
  return children.flatMap(([key, child]) => linesOf(child, `${path}.${key}`));
}

/** What only one of them has, each line with its server's name. We may warn where Kubernetes does not. */
export function disagreements(ours, theirs, label = ""): string[] {
  const left = linesOf(theirs?.warns === false ? { ...ours, warns: false } : ours, label);
  const right = linesOf(theirs, label);
  const only = (server: string, lines: string[], others: Set<string>) =>
    lines.filter((line) => !others.has(line)).map((line) => `${server} ${line}`);
  const lines = [only("Kubernetes", right, new Set(left)), only("Reddwarf  ", left, new Set(right))];
  // Beside another code, the rest of a success says little.
  const isTelling = (line: string) => ours?.code === theirs?.code || /\.(code|reason|causes)\b/.test(line);
  return lines.flatMap((some) => some.filter(isTelling));
}

export function expectAgreement(lines: string[], context = ""): void {
  if (lines.length > 0) throw new Error([`the servers disagree ${context}`, ...lines].join("\n"));
}

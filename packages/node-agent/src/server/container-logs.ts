import { pipeline } from "node:stream/promises";
import { type LogOptions, readLog } from "../logs/read-log";
import { HttpError, type Route } from "./route";

/** `/containerLogs/<namespace>/<pod>/<container>` */
export const containerLogs: Route = async ({ segments, query, pods, response, signal }) => {
  const [namespace, name = "", containerName = ""] = segments;
  const options = logOptions(query);
  const worker = pods.find({ namespace, name });
  if (!worker) throw new HttpError(404, `pod "${name}" is not on this node`);
  const container = worker.container(containerName);
  if (!container) throw new HttpError(404, `pod "${name}" has no container "${containerName}"`);

  const which = `container "${containerName}" in pod "${name}"`;
  const wantsPrevious = isOn(query, "previous");
  const run = wantsPrevious ? container.lastTerminated : container.current;
  if (!run && wantsPrevious) throw new HttpError(400, `previous terminated ${which} not found`);
  if (!run) {
    const reason = worker.waitingReason(containerName);
    throw new HttpError(400, `${which} ${reason ? `is waiting to start: ${reason}` : "has left no log"}`);
  }
  response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
  await pipeline(readLog(run, options, signal), response);
};

function isOn(query: URLSearchParams, name: string): boolean {
  return ["true", "1"].includes(query.get(name) ?? "");
}

function logOptions(query: URLSearchParams): LogOptions {
  const count = (name: string) => {
    const text = query.get(name);
    if (text !== null && !/^\d+$/.test(text)) throw new HttpError(400, `${name} must be a whole number`);
    return text === null ? undefined : Number(text);
  };
  const sinceSeconds = count("sinceSeconds");
  const sinceTime = query.get("sinceTime");
  const sinceMs = sinceTime ? Date.parse(sinceTime) : sinceSeconds && Date.now() - sinceSeconds * 1000;
  if (Number.isNaN(sinceMs)) throw new HttpError(400, "sinceTime must be an RFC 3339 time");
  return {
    follow: isOn(query, "follow"),
    timestamps: isOn(query, "timestamps"),
    tailLines: count("tailLines"),
    limitBytes: count("limitBytes"),
    sinceMs,
  };
}

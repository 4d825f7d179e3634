import { pipeline } from "node:stream/promises";
import { type LogOptions, readLog } from "../logs/read-log";
import { containerAt, HttpError, isOn, type Route } from "./route";

/** `/containerLogs/<namespace>/<pod>/<container>` */
export const containerLogs: Route = async (call) => {
  const { query, response, signal } = call;
  const options = logOptions(query);
  const { worker, container, which } = containerAt(call);
  const wantsPrevious = isOn(query, "previous");
  const run = wantsPrevious ? container.lastTerminated : container.current;
  if (!run && wantsPrevious) throw new HttpError(400, `previous terminated ${which} not found`);
  if (!run) {
    const reason = worker.waitingReason(container.spec.name);
    throw new HttpError(400, `${which} ${reason ? `is waiting to start: ${reason}` : "has left no log"}`);
  }
  response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
  await pipeline(readLog(run, options, signal), response);
};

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

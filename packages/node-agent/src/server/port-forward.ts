import type { PodWorker } from "../pods/worker";
import { forwardChannels, forwardStreams, type ForwardTarget, parsePort } from "../streams/port-forward";
import { tunnelled, upgrade } from "../streams/upgrade";
import { HttpError, podAt, type Route } from "./route";

const OVER_SPDY = "portforward.k8s.io";
const OVER_CHANNELS = "v4.channel.k8s.io";
/** Two channels each, numbered below the byte that ends a channel. */
const PORTS_MAX = 127;

/** `/portForward/<namespace>/<pod>[/<uid>]`. Over SPDY each stream names its port; otherwise `?port=80,81` does. */
export const portForwardRoute: Route = async (call) => {
  const ports = call.query.getAll("port").flatMap((list) => list.split(",").map(portOf));
  if (ports.length > PORTS_MAX) throw new HttpError(400, `at most ${PORTS_MAX} ports can be named`);
  const worker = podAt(call.pods, call.segments);
  const target = targetIn(worker, call.signal);
  if (!target.isRunning()) throw new HttpError(400, `pod "${worker.pod.metadata.name}" is not running`);

  const websocket = [tunnelled(OVER_SPDY), ...(ports.length > 0 ? [OVER_CHANNELS] : [])];
  const upgraded = upgrade(call, { websocket, spdy: [OVER_SPDY] });
  if (upgraded.kind === "spdy") forwardStreams(upgraded.transport, target);
  else await forwardChannels(upgraded.socket, ports, target);
};

function portOf(text: string): number {
  const port = parsePort(text);
  if (!port) throw new HttpError(400, `${JSON.stringify(text)} is not a port from 1 to 65535`);
  return port;
}

function targetIn(worker: PodWorker, signal: AbortSignal): ForwardTarget {
  return {
    isRunning: () => worker.sandbox?.isRunning === true,
    async connect(port) {
      try {
        if (!worker.sandbox) throw new Error("the pod is not running");
        return await worker.sandbox.connect(port, signal);
      } catch (cause) {
        const message = `Could not forward to port ${port}: ${(cause as Error).message}`;
        if (!signal.aborted) worker.record({ type: "Warning", reason: "FailedPortForward", message });
        throw new Error(message, { cause });
      }
    },
  };
}

import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { TOOL_ENVIRONMENT } from "../../host/programs";

/** Connects, hands the socket to its parent, and ends. */
const HELPER = `
const socket = require("net").connect({ host: "127.0.0.1", port: Number(process.argv[1]) });
socket.pause();
socket.on("connect", () => process.send("", socket, () => process.disconnect()));
socket.on("error", (error) => process.send(error.message, () => process.disconnect()));
`;

/** A socket stays in the network namespace in which it was made, so a short-lived process makes it there. */
export function connectInNamespace(namespace: string, port: number, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    spawn("nsenter", [`--net=${namespace}`, process.execPath, "--eval", HELPER, String(port)], {
      env: TOOL_ENVIRONMENT,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      signal,
    })
      .on("message", (problem: string, socket: Socket | undefined) => {
        if (signal.aborted) socket?.destroy();
        else if (socket) resolve(Object.assign(socket, { allowHalfOpen: true }));
        else reject(new Error(problem));
      })
      .on("error", reject)
      .on("close", () => reject(new Error("could not enter the pod's network")));
  });
}

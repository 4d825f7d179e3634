import { type IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { errorCode, UserError } from "./user-error";

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is in use",
  EACCES: "permission denied",
  EADDRNOTAVAIL: "this host has no such address",
  ENOTFOUND: "no such host",
};

/** Resolves with the port, which the system chooses if `port` is 0. */
export function listen(server: Server, host: string, port: number): Promise<number> {
  return new Promise((resolve, reject) => {
    const fail = (error: Error) => {
      reject(
        new UserError(`cannot listen on ${host}:${port}: ${CAUSES[errorCode(error) ?? ""] ?? error.message}`),
      );
    };
    server.once("error", fail).listen({ host, port, backlog: 4096 }, () => {
      server.off("error", fail);
      resolve((server.address() as AddressInfo).port);
    });
  });
}

/** Node gives an upgrade no response, but one that is refused needs an ordinary answer. */
export function responseToUpgrade(request: IncomingMessage): ServerResponse {
  const { socket } = request;
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on("error", () => socket.destroy()).on("drain", () => response.emit("drain"));
  return response.once("finish", () => socket.destroySoon());
}

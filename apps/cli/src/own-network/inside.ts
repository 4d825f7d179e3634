import { EventEmitter, once } from "node:events";
import { connect, type Server, type Socket } from "node:net";
import type { Dial } from "@reddwarf/node-agent";
import type { Address, DialRequest, Inward } from "./messages";

/** Serves the ports that the process outside hands in. Returns the way out through it, if there is such a process. */
export function joinTheHost(): Dial | undefined {
  if (!process.send) return undefined;
  // It waits for this one, so it can only have been killed.
  const die = () => process.kill(process.pid, "SIGKILL");
  if (!process.connected) die();
  const answers = new EventEmitter().setMaxListeners(0);
  process.on("disconnect", die).on("message", (message: Inward, handle) => {
    if (message.kind === "door") (handle as Server).on("connection", (caller) => relay(caller, message));
    else if (!answers.emit(String(message.id), message, handle)) (handle as Socket | undefined)?.destroy();
  });

  let lastId = 0;
  return async (host, port, signal) => {
    const request: DialRequest = { id: ++lastId, host, port };
    process.send?.(request);
    const [answer, socket] = (await once(answers, String(request.id), { signal })) as [Inward, Socket];
    if (answer.kind === "failed") throw Object.assign(new Error(answer.message), { code: answer.code });
    return socket;
  };
}

function relay(caller: Socket, { host, port }: Address): void {
  const daemon = connect({ host, port });
  pour(caller, daemon);
  pour(daemon, caller);
}

function pour(from: Socket, to: Socket): void {
  from.allowHalfOpen = true;
  from.setNoDelay().on("error", () => to.destroy());
  from.pipe(to);
}

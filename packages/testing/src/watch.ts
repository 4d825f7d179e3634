import { once } from "node:events";
import { createInterface } from "node:readline";
import type { ClientConfig } from "@reddwarf/client";
import type { ApiObject } from "@reddwarf/core";
import WebSocket from "ws";
import { openRequest } from "./http";
import { until } from "./until";

export const WATCH_FORMS = ["lines", "websocket", "sse"] as const;
export type WatchForm = (typeof WATCH_FORMS)[number];

export interface RawEvent {
  readonly type: string;
  readonly object: ApiObject;
}

/** One connection of a watch, as a client without our library makes it, and what has come over it. */
export class RawWatch {
  readonly events: RawEvent[] = [];
  hasEnded = false;
  close: () => void = () => undefined;

  /** Resolves when the server has accepted it. `from` is sent the way in which that form resumes. */
  static async open(config: ClientConfig, form: WatchForm, path: string, from?: string): Promise<RawWatch> {
    const watch = new RawWatch();
    const resume = from && form !== "sse" ? `&resourceVersion=${from}` : "";
    const target = `${path}${path.includes("?") ? "&" : "?"}watch=true${resume}`;
    if (form === "websocket") await watch.readSocket(config, target);
    else if (form === "lines") await watch.readLines(config, target, "", {});
    else {
      const headers = { accept: "text/event-stream", ...(from && { "last-event-id": from }) };
      await watch.readLines(config, target, "data: ", headers);
    }
    return watch;
  }

  /** Waits for so many events, and gives all that have come, each like `ADDED name`. */
  async summary(count: number): Promise<string[]> {
    await until(() => this.events.length >= count || this.hasEnded);
    return this.events.map(({ type, object }) => [type, object.metadata.name].join(" ").trim());
  }

  private async readSocket({ server, ca, cert, key, token }: ClientConfig, path: string): Promise<void> {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const socket = new WebSocket(server + path, { ca, cert, key, headers });
    socket.on("message", (json: Buffer) => this.receive(json.toString()));
    socket.on("close", () => (this.hasEnded = true)).on("error", () => undefined);
    this.close = () => socket.terminate();
    await once(socket, "open");
  }

  private async readLines(
    config: ClientConfig,
    path: string,
    prefix: string,
    headers: Record<string, string>,
  ) {
    const response = await openRequest(config, "GET", path, { headers });
    response.on("close", () => (this.hasEnded = true));
    this.close = () => response.destroy();
    if (response.statusCode !== 200) {
      this.close();
      throw new Error(`the watch was answered with ${String(response.statusCode)}`);
    }
    createInterface({ input: response })
      .on("line", (line) => line.startsWith(prefix) && this.receive(line.slice(prefix.length)))
      .on("error", () => undefined);
  }

  private receive(json: string): void {
    this.events.push(JSON.parse(json) as RawEvent);
  }
}

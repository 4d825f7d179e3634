import { resourcePath } from "@reddwarf/client";
import { type ObjectRef, Pods } from "@reddwarf/core";
import { send } from "../api/http";
import { batched, type Loaded, read } from "./source";

const LOG_LINES_MAX = 2000;
const LOG_LENGTH_MAX = 512 * 1024;
const RENDER_GAP_MS = 200;

export interface Log {
  readonly text: string;
  readonly isOver: boolean;
}

/** Follows the end of a container's log. It begins anew when `run` changes. */
export function readLog(
  { namespace, name }: ObjectRef,
  options: { container: string; previous: boolean },
  run: unknown,
): Loaded<Log> {
  const query = { ...options, follow: !options.previous, tailLines: LOG_LINES_MAX };
  const path = resourcePath(Pods, { namespace, name, subresource: "log" }, query);
  return read<Log>([path, run], async ({ put, stop }) => {
    const { body } = await send(path, { accept: "*/*", signal: stop });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let [text, isOver] = ["", false];
    const publish = batched(RENDER_GAP_MS, () => put({ text: (text = endOf(text)), isOver }));
    publish();
    while (!isOver) {
      const chunk = (await reader?.read().catch(() => undefined))?.value;
      text += chunk ?? "";
      isOver = chunk === undefined;
      publish();
    }
  });
}

function endOf(text: string): string {
  const lines = text.slice(-LOG_LENGTH_MAX).split("\n");
  return lines.slice(-LOG_LINES_MAX - 1).join("\n");
}

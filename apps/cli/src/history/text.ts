import type { DifferenceLine } from "@reddwarf/client/undo";
import { type Line, styled } from "../client-commands/terminal";

/** As the commands take it. */
export const titleOf = ({ kind, name }: { kind: string; name: string }): string =>
  `${kind.toLowerCase()}/${name}`;

export function differenceLines(lines: readonly DifferenceLine[]): Line[] {
  return lines.map(({ type, text }) => {
    if (type === "added") return styled("green", `+ ${text}`);
    if (type === "removed") return styled("red", `- ${text}`);
    return type === "gap" ? styled("dim", "  …") : `  ${text}`;
  });
}

import { differenceOf } from "@reddwarf/client/undo";
import type { ApiObject } from "@reddwarf/core";
import { useMemo } from "preact/hooks";
import { counted } from "../model/format";

const LINES_MAX = 2000;
const ELEMENTS = { added: "ins", removed: "del", same: "span", gap: "hr" } as const;

export function Difference({ before, after }: { before?: ApiObject; after?: ApiObject }) {
  const lines = useMemo(() => differenceOf(before, after), [before, after]);
  if (lines.length === 0) return <p class="faint">Only the cluster's own bookkeeping changed.</p>;
  return (
    <pre class="code difference" role="group" aria-label="Difference" tabIndex={0}>
      {lines.slice(0, LINES_MAX).map(({ type, text }) => {
        const Line = ELEMENTS[type] as "span";
        return <Line>{text || undefined}</Line>;
      })}
      {lines.length > LINES_MAX && <span>and {counted(lines.length - LINES_MAX, "more line")}</span>}
    </pre>
  );
}

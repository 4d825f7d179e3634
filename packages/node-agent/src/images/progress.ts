import { shortDigest } from "./digest";
import type { LayerProgress, OnProgress } from "./image";

export interface Output {
  readonly isTTY?: boolean;
  readonly columns?: number;
  readonly rows?: number;
  write(text: string): unknown;
}

const REDRAW_MS = 80;
const BAR_WIDTH = 28;
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** A bar for each layer on a terminal. Elsewhere, a line whenever a layer starts on something new. */
export function progressDisplay(output: Output): OnProgress {
  const layers = new Map<string, LayerProgress>();
  let [drawnLines, drawnAt] = [0, 0];
  return (progress) => {
    const { digest, phase, totalBytes } = progress;
    const isNews = layers.get(digest)?.phase !== phase;
    layers.set(digest, progress);
    if (!output.isTTY) {
      if (isNews && phase !== "waiting")
        output.write(`${shortDigest(digest)} ${phase} (${formatBytes(totalBytes)})\n`);
    } else if (isNews || Date.now() - drawnAt >= REDRAW_MS) {
      // A line that wrapped or scrolled away could not be drawn over.
      const lines = visible([...layers.values()], (output.rows || 24) - 1).map(
        (layer) => `${bar(layer).slice(0, (output.columns || 80) - 1)}\x1b[K\n`,
      );
      output.write((drawnLines > 0 ? `\x1b[${drawnLines}A` : "") + lines.join(""));
      [drawnLines, drawnAt] = [lines.length, Date.now()];
    }
  };
}

/** As many as fit, from the first that is still at work. */
function visible(layers: readonly LayerProgress[], room: number): readonly LayerProgress[] {
  const working = layers.findIndex(({ phase }) => phase !== "done");
  const first = Math.max(0, Math.min(working < 0 ? Infinity : working, layers.length - room));
  return layers.slice(first, first + room);
}

function bar({ digest, phase, doneBytes, totalBytes }: LayerProgress): string {
  const filled = phase === "done" ? BAR_WIDTH : Math.floor((BAR_WIDTH * doneBytes) / (totalBytes || 1));
  const amount = (phase === "done" || phase === "waiting" ? [totalBytes] : [doneBytes, totalBytes]).map(
    formatBytes,
  );
  return `${shortDigest(digest)} ${phase.padEnd(11)} ${"█".repeat(filled).padEnd(BAR_WIDTH, "░")} ${amount.join(" / ")}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power] ?? ""}`;
}

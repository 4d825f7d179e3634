import { readFileSync, writeFileSync } from "node:fs";
import { percentile } from "../timing";
import { drawChart, times } from "./chart";
import { FIGURE_NAMES, type FigureName, FIGURES, type Figures, withUnit } from "./figures";
import { asMarkdown } from "./table";

/** Draws the figures that both files have, and returns them as a Markdown table. A file has a line of JSON for each run. */
export function compare(ourFile: string, theirFile: string, chartFile: string): string {
  const [ourRuns, theirRuns] = [readRuns(ourFile), readRuns(theirFile)];
  const bars = FIGURE_NAMES.flatMap((name) => {
    const [ours, theirs] = [median(ourRuns, name), median(theirRuns, name)];
    if (!(ours > 0 && theirs > 0)) return [];
    const [title, unit] = FIGURES[name];
    const ratio = unit === "/s" ? ours / theirs : theirs / ours;
    return [{ title, ratio, ours: withUnit(name, ours), theirs: withUnit(name, theirs) }];
  });
  if (bars.length === 0) throw new Error(`${ourFile} and ${theirFile} have no figure in common`);
  writeFileSync(chartFile, drawChart(bars));
  const rows = bars.map(({ title, ours, theirs, ratio }) => [title, ours, theirs, times(ratio)]);
  return asMarkdown([["", "Reddwarf", "Kubernetes", "Better by"], ...rows]);
}

function readRuns(file: string): Figures[] {
  const lines = readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line.trim());
  try {
    return lines.map((line) => ({ ...(JSON.parse(line) as Figures) }));
  } catch (cause) {
    throw new Error(`each line of ${file} must be the JSON of one run: ${(cause as Error).message}`, {
      cause,
    });
  }
}

function median(runs: readonly Figures[], name: FigureName): number {
  const values = runs.map((run) => run[name]).filter((value) => typeof value === "number");
  const negated = values.map((value) => -value);
  // Of an even number, the mean of the middle two.
  return (percentile(values, 50) - percentile(negated, 50)) / 2;
}

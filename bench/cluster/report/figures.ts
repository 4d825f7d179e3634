/** Every figure, in the order shown: its title and its unit. More is better only for a rate. */
export const FIGURES = {
  nodes: ["Nodes", ""],
  pods: ["Pods", ""],
  podsBoundPerS: ["Pods created and bound", "/s"],
  antiAffinityPodsPerS: ["… with anti-affinity", "/s"],
  spreadPodsPerS: ["… with topology spread", "/s"],
  brandsPodsPerS: ["… with mixed brands", "/s"],
  shapesPodsPerS: ["… with 100 shapes", "/s"],
  mixedPodsPerS: ["… with all four", "/s"],
  deploy1000S: ["Deployment of 1,000", "s"],
  deployS: ["Deployment", "s"],
  bindP50Ms: ["Create to bound, median", "ms"],
  bindP99Ms: ["Create to bound, p99", "ms"],
  podMs: ["Time for each pod", "ms"],
  writesPerS: ["Durable writes", "/s"],
  getsPerS: ["Linearizable gets", "/s"],
  fanoutEventsPerS: ["Watch events delivered", "/s"],
  listPodsMs: ["List of pods", "ms"],
  listingGetP99Ms: ["Get during a list, p99", "ms"],
  listingWriteP99Ms: ["Write during a list, p99", "ms"],
  rewritingGetP99Ms: ["Get during a log rewrite, p99", "ms"],
  rewritingWriteP99Ms: ["Write during a log rewrite, p99", "ms"],
  startMs: ["Start until usable", "ms"],
  idleCpuPercent: ["CPU when idle", "% of a core"],
  idleWrittenMiBPerH: ["Written when idle", "MiB/h"],
  memoryMiB: ["Memory", "MiB"],
  memoryBeforeMiB: ["Memory before the run", "MiB"],
  memoryAfterMiB: ["Memory after the run", "MiB"],
} as const;

export type FigureName = keyof typeof FIGURES;

export type Figures = Partial<Record<FigureName, number>> & {
  /** The figures of each step, or of each process. */
  columns?: Record<string, Figures>;
};

export const FIGURE_NAMES = Object.keys(FIGURES) as FigureName[];

/** Three digits, but never fewer than the whole number has. */
export function rounded(value: number): number {
  return value >= 1000 ? Math.round(value) : Number(value.toPrecision(3));
}

export function withUnit(name: FigureName, value: number): string {
  const [, unit] = FIGURES[name];
  return `${rounded(value).toLocaleString("en", { maximumFractionDigits: 6 })}${/^\w/.test(unit) ? " " : ""}${unit}`;
}

import type { Metric } from "@reddwarf/client";
import type { Metric as PrometheusMetric } from "prom-client";

type Labels = Readonly<Record<string, string>>;

interface Family {
  readonly type: Metric["type"] | "Histogram";
  readonly name: string;
  readonly help: string;
  readonly labelNames?: readonly string[];
}

/** `metricName` is for the parts of a histogram, whose names go on from their family's. */
type Samples = () => readonly {
  readonly labels: Labels;
  readonly value: number;
  readonly metricName?: string;
}[];

const keyOf = (name: string, labels: Labels) => name + JSON.stringify(labels);

/**
 * Figures that are read when scraped, so that a daemon nobody scrapes never loads the Prometheus library.
 * Daemons in one process share a name by giving it different labels.
 */
export class Metrics {
  private readonly families = new Map<string, Family & { readonly sources: Map<string, Samples> }>();
  private readonly recorders = new Map<string, (amount?: number) => void>();

  /** A later one takes the place of its namesake, as when a daemon starts a new term as leader. */
  add(...metrics: Metric[]): void {
    for (const metric of metrics) this.series(metric, {});
  }

  /** Likewise, for one set of labels. */
  series({ read, ...family }: Metric, labels: Labels): void {
    this.sourcesOf(family).set(keyOf(family.name, labels), () => [{ labels, value: read() }]);
  }

  /** One name with a figure for each set of labels. */
  labelled(family: Family, samples: Samples): void {
    this.sourcesOf(family).set(family.name, samples);
  }

  gauge(name: string, help: string, read: () => number, labels: Labels = {}): void {
    this.series({ type: "Gauge", name, help, read }, labels);
  }

  /** Returns the function that counts, which is the same one whenever the name and the labels are. */
  counter(name: string, help: string, labels: Labels = {}): (amount?: number) => void {
    return this.recorder(keyOf(name, labels), () => {
      let total = 0;
      this.series({ type: "Counter", name, help, read: () => total }, labels);
      return (amount = 1) => {
        total += amount;
      };
    });
  }

  /** Likewise, the function that takes one observation. `bounds` rise. */
  histogram(
    name: string,
    help: string,
    bounds: readonly number[],
    labels: Labels = {},
  ): (value: number) => void {
    const key = keyOf(name, labels);
    return this.recorder(key, () => {
      const buckets = [...bounds, Infinity].map((bound) => ({ bound, count: 0 }));
      let sum = 0;
      this.sourcesOf({ type: "Histogram", name, help }).set(key, () => {
        let total = 0;
        const cumulative = buckets.map(({ bound, count }) => ({
          metricName: `${name}_bucket`,
          labels: { ...labels, le: bound === Infinity ? "+Inf" : String(bound) },
          value: (total += count),
        }));
        return [
          ...cumulative,
          { metricName: `${name}_sum`, labels, value: sum },
          { metricName: `${name}_count`, labels, value: total },
        ];
      });
      return (value = 0) => {
        sum += value;
        const bucket = buckets.find(({ bound }) => value <= bound);
        if (bucket) bucket.count++;
      };
    });
  }

  async render(): Promise<{ contentType: string; text: string }> {
    const { default: prometheus } = await import("prom-client");
    const registry = new prometheus.Registry();
    for (const { type, name, help, sources } of this.families.values()) {
      const values = [...sources.values()].flatMap((samples) => samples());
      // The library's own Histogram can't be given counts, but its registry asks a metric for no more than this.
      const get = () => ({ name, help, type: type.toLowerCase(), values });
      registry.registerMetric({ name, get } as unknown as PrometheusMetric);
    }
    return { contentType: registry.contentType, text: await registry.metrics() };
  }

  private sourcesOf(family: Family): Map<string, Samples> {
    const known = this.families.get(family.name) ?? { ...family, sources: new Map<string, Samples>() };
    this.families.set(family.name, known);
    return known.sources;
  }

  private recorder(key: string, make: () => (amount?: number) => void): (amount?: number) => void {
    const recorder = this.recorders.get(key) ?? make();
    this.recorders.set(key, recorder);
    return recorder;
  }
}

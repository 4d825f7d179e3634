import type { Metric } from "@reddwarf/client";

interface Family extends Omit<Metric, "read"> {
  readonly labelNames: readonly string[];
}

type Samples = () => readonly { readonly labels: Readonly<Record<string, string>>; readonly value: number }[];

/** Figures that are read when scraped, so that a daemon nobody scrapes never loads the Prometheus library. */
export class Metrics {
  private readonly metrics = new Map<string, Family & { readonly samples: Samples }>();

  /** A later one takes the place of its namesake, as when a daemon starts a new term as leader. */
  add(...metrics: Metric[]): void {
    for (const { read, ...metric } of metrics)
      this.labelled({ ...metric, labelNames: [] }, () => [{ labels: {}, value: read() }]);
  }

  /** One name with a figure for each set of labels. */
  labelled(family: Family, samples: Samples): void {
    this.metrics.set(family.name, { ...family, samples });
  }

  gauge(name: string, help: string, read: () => number): void {
    this.add({ type: "Gauge", name, help, read });
  }

  /** Returns the function that counts. */
  counter(name: string, help: string): (amount?: number) => void {
    let total = 0;
    this.add({ type: "Counter", name, help, read: () => total });
    return (amount = 1) => {
      total += amount;
    };
  }

  async render(): Promise<{ contentType: string; text: string }> {
    const { default: prometheus } = await import("prom-client");
    const registry = new prometheus.Registry();
    for (const { type, name, help, labelNames, samples } of this.metrics.values()) {
      const metric = new prometheus[type]({ name, help, labelNames, registers: [registry] });
      for (const { labels, value } of samples()) metric.inc(labels, value);
    }
    return { contentType: registry.contentType, text: await registry.metrics() };
  }
}

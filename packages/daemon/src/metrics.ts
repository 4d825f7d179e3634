import type { Metric } from "@reddwarf/client";

/** Figures that are read when scraped, so that a daemon nobody scrapes never loads the Prometheus library. */
export class Metrics {
  private readonly metrics = new Map<string, Metric>();

  /** A later one takes the place of its namesake, as when a daemon starts a new term as leader. */
  add(...metrics: Metric[]): void {
    for (const metric of metrics) this.metrics.set(metric.name, metric);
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
    for (const { type, name, help, read } of this.metrics.values()) {
      new prometheus[type]({ name, help, registers: [registry] }).inc(read());
    }
    return { contentType: registry.contentType, text: await registry.metrics() };
  }
}

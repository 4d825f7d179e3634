interface Metric {
  readonly type: "Counter" | "Gauge";
  readonly name: string;
  readonly help: string;
  readonly read: () => number;
}

/** Figures that are read when scraped, so that a daemon nobody scrapes never loads the Prometheus library. */
export class Metrics {
  private readonly metrics: Metric[] = [];

  gauge(name: string, help: string, read: () => number): void {
    this.metrics.push({ type: "Gauge", name, help, read });
  }

  /** Returns the function that counts. */
  counter(name: string, help: string): (amount?: number) => void {
    let total = 0;
    this.metrics.push({ type: "Counter", name, help, read: () => total });
    return (amount = 1) => {
      total += amount;
    };
  }

  async render(): Promise<{ contentType: string; text: string }> {
    const { default: prometheus } = await import("prom-client");
    const registry = new prometheus.Registry();
    for (const { type, name, help, read } of this.metrics) {
      new prometheus[type]({ name, help, registers: [registry] }).inc(read());
    }
    return { contentType: registry.contentType, text: await registry.metrics() };
  }
}

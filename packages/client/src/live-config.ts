import type { ClientConfig } from "./kubeconfig";

/** A config that changes under its clients, as when a certificate is renewed or a server joins. */
export class LiveConfig {
  private readonly listeners = new Set<(config: ClientConfig) => void>();
  private latest: ClientConfig;

  constructor(first: ClientConfig) {
    this.latest = { ...first, live: this };
  }

  /** A client that is made from this takes up every later change. */
  get current(): ClientConfig {
    return this.latest;
  }

  update(changes: Partial<ClientConfig>): void {
    this.latest = { ...this.latest, ...changes, live: this };
    for (const listener of this.listeners) listener(this.latest);
  }

  /** Returns a function that ends this. */
  subscribe(listener: (config: ClientConfig) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

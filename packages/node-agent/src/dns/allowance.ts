/** Bounds what clients hold at once, so that one pod can't take all there is. */
export class Allowance {
  private readonly held = new Map<string, number>();
  private total = 0;

  constructor(private readonly limits: { readonly each: number; readonly total: number }) {}

  /** Resolves with undefined at once, and does no work, for a client that is over its share. */
  async spend<T>(client: string, work: () => Promise<T>): Promise<T | undefined> {
    if (this.total >= this.limits.total || (this.held.get(client) ?? 0) >= this.limits.each) return undefined;
    this.add(client, 1);
    try {
      return await work();
    } finally {
      this.add(client, -1);
    }
  }

  private add(client: string, amount: number): void {
    const held = (this.held.get(client) ?? 0) + amount;
    this.total += amount;
    if (held > 0) this.held.set(client, held);
    else this.held.delete(client);
  }
}

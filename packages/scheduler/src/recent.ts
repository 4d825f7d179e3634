/** The values that were asked for last, up to a limit. */
export class Recent<V> {
  private readonly entries = new Map<string, V>();

  constructor(
    private readonly sizeMax: number,
    private readonly onDrop?: (value: V) => void,
  ) {}

  obtain(key: string, make: () => V): V {
    const value = this.entries.get(key) ?? make();
    this.entries.delete(key);
    this.entries.set(key, value);
    if (this.entries.size > this.sizeMax) this.drop(this.entries.keys().next().value ?? "");
    return value;
  }

  drop(key: string): void {
    const value = this.entries.get(key);
    if (value === undefined) return;
    this.entries.delete(key);
    this.onDrop?.(value);
  }

  clear(): void {
    for (const key of this.entries.keys()) this.drop(key);
  }
}

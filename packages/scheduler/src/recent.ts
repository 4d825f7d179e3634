interface Entry<V> {
  readonly value: V;
  /** Whether it was asked for since it last went to the back of the line. */
  isWanted: boolean;
}

/** The values that were asked for lately, up to a limit. A hit only sets a flag, which earns a second chance. */
export class Recent<V> {
  private readonly entries = new Map<string, Entry<V>>();

  constructor(
    private readonly sizeMax: number,
    private readonly onDrop?: (value: V) => void,
  ) {}

  obtain(key: string, make: () => V): V {
    const known = this.entries.get(key);
    if (known) {
      known.isWanted = true;
      return known.value;
    }
    const value = make();
    if (this.entries.size >= this.sizeMax) this.makeRoom();
    this.entries.set(key, { value, isWanted: false });
    return value;
  }

  drop(key: string): void {
    const entry = this.entries.get(key);
    if (!entry) return;
    this.entries.delete(key);
    this.onDrop?.(entry.value);
  }

  clear(): void {
    for (const key of this.entries.keys()) this.drop(key);
  }

  private makeRoom(): void {
    for (const [key, entry] of this.entries) {
      if (!entry.isWanted) {
        this.drop(key);
        return;
      }
      entry.isWanted = false;
      this.entries.delete(key);
      this.entries.set(key, entry);
    }
  }
}

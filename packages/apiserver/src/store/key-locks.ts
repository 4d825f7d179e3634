/** Runs the tasks of one key one after another. */
export class KeyLocks {
  private readonly waiting = new Map<string, (() => void)[]>();

  async run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const line = this.waiting.get(key);
    if (line) await new Promise<void>((resolve) => line.push(resolve));
    else this.waiting.set(key, []);
    try {
      return await task();
    } finally {
      const next = this.waiting.get(key)?.shift();
      if (next) next();
      else this.waiting.delete(key);
    }
  }
}

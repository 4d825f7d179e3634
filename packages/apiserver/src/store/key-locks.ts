/** Runs the tasks of one key one after another. */
export class KeyLocks {
  private readonly waiting = new Map<string, (() => void)[]>();

  async run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const turn = this.take(key);
    if (turn) await turn;
    try {
      return await task();
    } finally {
      this.release(key);
    }
  }

  /** For a task that is running: lets the others have the key until `work` is done. */
  async lend<T>(key: string, work: () => Promise<T>): Promise<T> {
    this.release(key);
    try {
      return await work();
    } finally {
      await this.take(key);
    }
  }

  private take(key: string): Promise<void> | undefined {
    const line = this.waiting.get(key);
    if (line) return new Promise((resolve) => line.push(resolve));
    this.waiting.set(key, []);
    return undefined;
  }

  private release(key: string): void {
    const next = this.waiting.get(key)?.shift();
    if (next) next();
    else this.waiting.delete(key);
  }
}

type Listener<Progress> = (progress: Progress) => void;
type Work<Result, Progress> = (signal: AbortSignal, report: Listener<Progress>) => Promise<Result>;

interface Run<Result, Progress> {
  readonly callers: Set<{ readonly listen?: Listener<Progress> }>;
  readonly controller: AbortController;
  readonly result: Promise<Result>;
}

/** Does a piece of work once for all who ask for it meanwhile, and stops it when the last of them gives up. */
export class SharedWork<Result, Progress> {
  private readonly runs = new Map<string, Run<Result, Progress>>();

  has(key: string): boolean {
    return this.runs.has(key);
  }

  async join(
    key: string,
    work: Work<Result, Progress>,
    signal: AbortSignal,
    listen?: Listener<Progress>,
  ): Promise<Result> {
    signal.throwIfAborted();
    const caller = { listen };
    const run = this.runs.get(key) ?? this.start(key, work, new Set([caller]));
    run.callers.add(caller);
    let leave = () => {};
    const left = new Promise<void>((resolve) => (leave = resolve));
    signal.addEventListener("abort", leave);
    try {
      await Promise.race([run.result, left]);
      signal.throwIfAborted();
      return await run.result;
    } finally {
      signal.removeEventListener("abort", leave);
      run.callers.delete(caller);
      if (run.callers.size === 0) {
        this.forget(key, run);
        run.controller.abort();
        // The last caller stays until the work has cleaned up after itself.
        await run.result.catch(() => undefined);
      }
    }
  }

  private start(key: string, work: Work<Result, Progress>, callers: Run<Result, Progress>["callers"]) {
    const controller = new AbortController();
    const result = work(controller.signal, (progress) => callers.forEach(({ listen }) => listen?.(progress)));
    const run = { callers, controller, result };
    this.runs.set(key, run);
    const forget = () => this.forget(key, run);
    result.then(forget, forget);
    return run;
  }

  private forget(key: string, run: Run<Result, Progress>): void {
    if (this.runs.get(key) === run) this.runs.delete(key);
  }
}

/** How late another server's first commit may be noticed. */
const LINGER_MS = 20;
/** After another server's commit, its next ones are noticed at once for this long. */
const WARY_MS = 5000;

/**
 * Knows when this server is the only one that writes. Its commits then have unbroken revisions, each of which
 * proves that the log holds nothing new, so that reading it would only bring our own words back.
 */
export class Solitude {
  /** While there is no need to read the log. */
  over: Promise<void> | undefined;
  private resolve: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private nextRevision: number | undefined;
  private waryUntilMs = 0;

  noteOwn(firstRevision: number, count: number): void {
    const nowMs = performance.now();
    if (firstRevision !== (this.nextRevision ?? firstRevision)) this.waryUntilMs = nowMs + WARY_MS;
    this.nextRevision = firstRevision + count;
    if (nowMs < this.waryUntilMs) this.end();
    else this.linger();
  }

  private linger(): void {
    this.over ??= new Promise((resolve) => (this.resolve = resolve));
    this.timer = this.timer?.refresh() ?? setTimeout(() => this.end(), LINGER_MS);
  }

  end(): void {
    clearTimeout(this.timer);
    this.resolve?.();
    this.over = this.resolve = this.timer = undefined;
  }
}

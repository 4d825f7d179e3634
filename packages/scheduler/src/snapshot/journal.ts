const LENGTH = 4096;

/** Tells each reader which nodes have changed since it last looked. */
export class Journal {
  /** Grows with each change. */
  version = 0;
  /** By node index: the version of its last change. */
  private readonly changedAt: number[] = [];
  /** The node indexes of the latest changes, in a ring. */
  private readonly latest = new Int32Array(LENGTH);

  record(index: number): void {
    this.changedAt[index] = ++this.version;
    this.latest[this.version % LENGTH] = index;
  }

  /** Visits each index once. It may be one that no node has any longer. */
  forEachSince(seen: number, visit: (index: number) => void): void {
    const { changedAt, latest, version } = this;
    if (version - seen > Math.min(LENGTH, changedAt.length)) {
      for (let index = 0; index < changedAt.length; index++) if ((changedAt[index] ?? 0) > seen) visit(index);
      return;
    }
    for (let at = seen + 1; at <= version; at++) {
      const index = latest[at % LENGTH] ?? 0;
      if (changedAt[index] === at) visit(index);
    }
  }
}

/**
 * Processor time for checks whose cost can't be counted beforehand. They hold up the whole server, so they must
 * end. It runs from the first look at it, and unlike a clock it doesn't shrink on a busy host.
 */
export class Allowance {
  private since: NodeJS.CpuUsage | undefined;

  constructor(readonly ms: number) {}

  get isSpent(): boolean {
    const { user, system } = process.cpuUsage((this.since ??= process.cpuUsage()));
    return user + system > this.ms * 1000;
  }

  get complaint(): string {
    return `the checks up to here took more than ${this.ms} ms`;
  }
}

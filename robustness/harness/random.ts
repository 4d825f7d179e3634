import { createHash } from "node:crypto";

/** A stream of choices that its name fixes. Each actor has its own, so that timing never changes what it draws. */
export class Random {
  private drawn = 0;

  constructor(private readonly name: string) {}

  fork(name: string): Random {
    return new Random(`${this.name}/${name}`);
  }

  /** A whole number. Both ends are included. */
  between(min: number, max: number): number {
    const bits = createHash("sha256").update(`${this.name}#${this.drawn++}`).digest().readUInt32BE();
    return min + (bits % (max - min + 1));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)] as T;
  }

  /** Deals every item once in each round, so that a short run meets every kind. */
  *rounds<T>(items: readonly T[]): Generator<T, never> {
    for (;;)
      for (const left = [...items]; left.length > 0;) yield* left.splice(this.between(0, left.length - 1), 1);
  }
}

import { Quantity } from "./quantity";

export type ResourceList = Readonly<Record<string, string | number>>;

/**
 * Amounts of several resources as plain numbers, for arithmetic in bulk: CPU in millicores, the rest in
 * whole units, each rounded up. That is exact up to 2^53, which is 8 PiB of memory.
 */
export class ResourceQuantities {
  static readonly NONE = new ResourceQuantities(new Map());

  private constructor(readonly amounts: ReadonlyMap<string, number>) {}

  static from(list: ResourceList | undefined): ResourceQuantities {
    const amounts = new Map<string, number>();
    for (const [name, text] of Object.entries(list ?? {})) {
      const quantity = Quantity.parse(text);
      amounts.set(name, Number(name === "cpu" ? quantity.millis : quantity.units));
    }
    return new ResourceQuantities(amounts);
  }

  get cpuMillis(): number {
    return this.get("cpu");
  }

  get memoryBytes(): number {
    return this.get("memory");
  }

  get(name: string): number {
    return this.amounts.get(name) ?? 0;
  }

  plus(other: ResourceQuantities): ResourceQuantities {
    return this.combine(other, (mine, theirs) => mine + theirs);
  }

  minus(other: ResourceQuantities): ResourceQuantities {
    return this.combine(other, (mine, theirs) => mine - theirs);
  }

  max(other: ResourceQuantities): ResourceQuantities {
    return this.combine(other, Math.max);
  }

  /** These amounts, but the other's wherever it has more than none. */
  overriddenBy(other: ResourceQuantities): ResourceQuantities {
    return this.combine(other, (mine, theirs) => theirs || mine);
  }

  toResourceList(): Record<string, string> {
    return Object.fromEntries([...this.amounts].map(([name, amount]) => [name, formatAmount(name, amount)]));
  }

  private combine(
    other: ResourceQuantities,
    merge: (mine: number, theirs: number) => number,
  ): ResourceQuantities {
    if (other.amounts.size === 0) return this;
    const amounts = new Map(this.amounts);
    for (const [name, theirs] of other.amounts) amounts.set(name, merge(this.get(name), theirs));
    return new ResourceQuantities(amounts);
  }
}

/** One of the amounts of a ResourceQuantities, as a quantity. */
export function formatAmount(name: string, amount: number): string {
  if (name === "cpu") return String(Quantity.ofMillis(amount));
  return String(Quantity.of(amount, isMeasuredInBytes(name) ? "binary" : "decimal"));
}

function isMeasuredInBytes(name: string): boolean {
  return name === "memory" || name === "ephemeral-storage" || name.startsWith("hugepages-");
}

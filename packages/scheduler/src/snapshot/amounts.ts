/** Amounts by resource. The three that every pod is scored by are fields, which are faster to read than a map. */
export class Amounts {
  private cpu = 0;
  private memory = 0;
  private pods = 0;
  private others: Map<string, number> | undefined;

  constructor(amounts: Iterable<readonly [string, number]> = []) {
    for (const [name, amount] of amounts) this.add(name, amount);
  }

  get(name: string): number {
    if (name === "cpu") return this.cpu;
    if (name === "memory") return this.memory;
    return name === "pods" ? this.pods : (this.others?.get(name) ?? 0);
  }

  add(name: string, amount: number): void {
    if (name === "cpu" || name === "memory" || name === "pods") this[name] += amount;
    else (this.others ??= new Map()).set(name, this.get(name) + amount);
  }
}

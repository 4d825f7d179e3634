import { fail } from "./budget";

/** An int is a bigint, and a double is a number. */
export type Value = null | boolean | bigint | number | string | Uint8Array | Composite;

/** Every value that JavaScript has no primitive for. */
export abstract class Composite {
  abstract readonly typeName: string;
}

/** A value that is equal to another of its type if their identities are. */
export class Atom<T = unknown> extends Composite {
  constructor(
    readonly typeName: string,
    readonly identity: bigint | string,
    readonly value: T,
  ) {
    super();
  }
}

/** An unsigned int, or the nanoseconds of a timestamp or a duration. */
export type Counted = Atom<bigint>;

const counted = (typeName: string, min: bigint, max: bigint) => (value: bigint) =>
  value < min || value > max ? fail(`${typeName} overflow`) : new Atom(typeName, value, value);

const INT_MAX = 2n ** 63n - 1n;
export const SECOND = 1_000_000_000n;

export const int = (value: bigint): bigint =>
  value > INT_MAX || value < -INT_MAX - 1n ? fail("integer overflow") : value;
export const uint = counted("uint", 0n, 2n ** 64n - 1n);
export const duration = counted("duration", -INT_MAX - 1n, INT_MAX);
/** From the year 1 to the year 9999. */
export const timestamp = counted("timestamp", -62_135_596_800n * SECOND, 253_402_300_800n * SECOND - 1n);
export const typeValue = (name: string): Atom => new Atom("type", name, name);

export class Optional extends Composite {
  static readonly NONE = new Optional(undefined);
  readonly typeName = "optional";

  constructor(readonly value: Value | undefined) {
    super();
  }
}

export class List extends Composite {
  readonly typeName = "list";

  constructor(
    readonly size: number,
    readonly at: (index: number) => Value,
    /** As in its type. */
    readonly keys?: readonly string[],
  ) {
    super();
  }

  static of(items: readonly Value[], keys?: readonly string[]): List {
    return new List(items.length, (index) => items[index] ?? null, keys);
  }

  toArray(): Value[] {
    return Array.from({ length: this.size }, (_, index) => this.at(index));
  }
}

/** A map, or an object. */
export abstract class Mapping extends Composite {
  readonly typeName: string = "map";
  abstract get(key: Value): Value | undefined;
  abstract keys(): readonly Value[];
}

export class BuiltMap extends Mapping {
  private readonly values = new Map<unknown, Value>();
  private readonly order: Value[] = [];

  add(key: Value, value: Value): void {
    const identity = keyIdentity(key) ?? fail(`unsupported key type: ${typeNameOf(key)}`);
    if (this.values.has(identity)) fail(`insert failed: key ${String(identity)} already exists`);
    this.values.set(identity, value);
    this.order.push(key);
  }

  get(key: Value): Value | undefined {
    return this.values.get(keyIdentity(key));
  }

  keys(): readonly Value[] {
    return this.order;
  }
}

/** An object whose fields are worked out when they are first read. */
export class LazyFields extends Mapping {
  private readonly known = new Map<string, Value>();

  constructor(private readonly fields: ReadonlyMap<string, () => Value>) {
    super();
  }

  get(key: Value): Value | undefined {
    if (typeof key !== "string") return undefined;
    if (this.known.has(key)) return this.known.get(key);
    const value = this.fields.get(key)?.();
    if (value !== undefined) this.known.set(key, value);
    return value;
  }

  keys(): readonly Value[] {
    return [...this.fields.keys()];
  }
}

/** Numbers are the same key whatever their type. */
export function keyIdentity(key: Value): string | boolean | bigint | undefined {
  if (typeof key === "string" || typeof key === "boolean") return key;
  const number = numberOf(key);
  if (typeof number !== "number") return number;
  return Number.isInteger(number) ? BigInt(number) : undefined;
}

export function numberOf(value: Value): bigint | number | undefined {
  if (typeof value === "bigint" || typeof value === "number") return value;
  return value instanceof Atom && value.typeName === "uint" ? (value as Counted).value : undefined;
}

export function typeNameOf(value: Value): string {
  switch (typeof value) {
    case "boolean":
      return "bool";
    case "bigint":
      return "int";
    case "number":
      return "double";
    case "string":
      return "string";
    default:
      if (value === null) return "null_type";
      return value instanceof Composite ? value.typeName : "bytes";
  }
}

/** The size that costs go by. */
export function sizeOf(value: Value): number {
  if (typeof value === "string") return value.length;
  if (value instanceof Composite) return value instanceof List ? value.size : 1;
  return typeof value === "object" && value ? value.length : 1;
}

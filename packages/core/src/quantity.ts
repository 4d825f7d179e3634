/** How a quantity was written, which decides how it is printed: `1Ki`, `1k` or `1e3`. */
export type QuantityFormat = "binary" | "decimal" | "exponent";

export class QuantityError extends Error {
  override readonly name = "QuantityError";
}

const NANOS = 10n ** 9n;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const BINARY_NANOS_MAX = (2n ** 63n - 1n) * NANOS;
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d+)|([numkMGTPE]?))$/;

// Both keep the arithmetic on a hostile value short.
const LENGTH_MAX = 128;
const EXPONENT_MAX = 308;

/** An exact Kubernetes quantity. Like Kubernetes, it rounds anything finer than 10^-9 away from zero. */
export class Quantity {
  static readonly ZERO = new Quantity(0n, "decimal");

  private constructor(
    readonly nanos: bigint,
    readonly format: QuantityFormat,
  ) {}

  static parse(input: string | number): Quantity {
    const text = String(input).trim();
    if (text.length > LENGTH_MAX) throw new QuantityError(`a quantity has at most ${LENGTH_MAX} characters`);
    const [, sign, whole = "", fraction = "", binary, exponent, decimal = ""] = SYNTAX.exec(text) ?? [];
    if (whole + fraction === "") {
      throw new QuantityError(
        `${JSON.stringify(text)} is not a quantity, such as 250m, 1.5, 64Mi, 2G or 1e6`,
      );
    }
    const power = exponent === undefined ? DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9 : Number(exponent);
    if (Math.abs(power) > EXPONENT_MAX) throw new QuantityError(`the exponent of "${text}" is out of range`);

    const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary ?? ""));
    const shift = power + 9 - fraction.length;
    let nanos = shift >= 0 ? digits * 10n ** BigInt(shift) : divideUp(digits, 10n ** BigInt(-shift));
    if (binary && nanos > BINARY_NANOS_MAX) nanos = BINARY_NANOS_MAX;
    return new Quantity(sign === "-" ? -nanos : nanos, binary ? "binary" : exponent ? "exponent" : "decimal");
  }

  static of(units: number | bigint, format: QuantityFormat = "decimal"): Quantity {
    return new Quantity(BigInt(units) * NANOS, format);
  }

  static ofMillis(millis: number | bigint, format: QuantityFormat = "decimal"): Quantity {
    return new Quantity(BigInt(millis) * 10n ** 6n, format);
  }

  /** Whole units, rounded away from zero. */
  get units(): bigint {
    return divideUp(this.nanos, NANOS);
  }

  /** Thousandths, rounded away from zero. */
  get millis(): bigint {
    return divideUp(this.nanos, 10n ** 6n);
  }

  get isWhole(): boolean {
    return this.nanos % NANOS === 0n;
  }

  get sign(): -1 | 0 | 1 {
    return this.compare(Quantity.ZERO);
  }

  compare(other: Quantity): -1 | 0 | 1 {
    return this.nanos < other.nanos ? -1 : this.nanos > other.nanos ? 1 : 0;
  }

  plus(other: Quantity): Quantity {
    return new Quantity(this.nanos + other.nanos, this.nanos === 0n ? other.format : this.format);
  }

  minus(other: Quantity): Quantity {
    return this.plus(new Quantity(-other.nanos, other.format));
  }

  /** The canonical form: no fraction, and the largest suffix of its format that loses nothing. */
  toString(): string {
    if (this.nanos === 0n) return "0";
    if (this.format === "binary" && this.isWhole && (this.units >= 1024n || this.units <= -1024n)) {
      const [mantissa, steps] = factorOut(this.units, 1024n, BINARY_SUFFIXES.length - 1);
      return `${mantissa}${BINARY_SUFFIXES[steps] ?? ""}`;
    }
    const [mantissa, steps] = factorOut(this.nanos, 1000n, Infinity);
    const suffix = this.format === "exponent" && steps !== 3 ? undefined : DECIMAL_SUFFIXES[steps];
    return `${mantissa}${suffix ?? `e${steps * 3 - 9}`}`;
  }

  toJSON(): string {
    return this.toString();
  }
}

function divideUp(dividend: bigint, divisor: bigint): bigint {
  return (dividend + (dividend < 0n ? 1n - divisor : divisor - 1n)) / divisor;
}

function factorOut(value: bigint, base: bigint, stepsMax: number): [mantissa: bigint, steps: number] {
  let steps = 0;
  for (; steps < stepsMax && value % base === 0n; steps++) value /= base;
  return [value, steps];
}

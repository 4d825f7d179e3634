import { Quantity, QuantityError } from "@reddwarf/core";
import { fail } from "../budget";
import { define } from "../overload";
import { Atom } from "../values";
import { orderedType, parsedType } from "./parsed";

const wrap = (quantity: Quantity) => new Atom("Quantity", quantity.nanos, quantity);
const unwrap = (value: Atom<Quantity> | bigint) =>
  typeof value === "bigint" ? Quantity.of(value) : value.value;
const isInt = ({ isWhole, units }: Quantity) => isWhole && BigInt.asIntN(64, units) === units;

function parse(text: string): Atom | undefined {
  try {
    return text === text.trim() ? wrap(Quantity.parse(text)) : undefined;
  } catch (error) {
    if (error instanceof QuantityError) return undefined;
    throw error;
  }
}

type One = [Atom<Quantity>];
type Two = [Atom<Quantity>, Atom<Quantity> | bigint];

export const quantities = [
  parsedType("Quantity", parse),
  orderedType<Quantity>("Quantity", (left, right) => left.compare(right)),
  define("sign(Quantity): int", ([{ value }]: One) => BigInt(value.sign)),
  define("Quantity.sign(): int", ([{ value }]: One) => BigInt(value.sign)),
  define("Quantity.isInteger(): bool", ([{ value }]: One) => isInt(value)),
  define("Quantity.asInteger(): int", ([{ value }]: One) =>
    isInt(value) ? value.units : fail("cannot convert value to integer"),
  ),
  define("Quantity.asApproximateFloat(): double", ([{ value }]: One) => Number(`${value.nanos}e-9`)),
  ...["Quantity", "int"].flatMap((type) => [
    define(`Quantity.add(${type}): Quantity`, ([{ value }, other]: Two) => wrap(value.plus(unwrap(other)))),
    define(`Quantity.sub(${type}): Quantity`, ([{ value }, other]: Two) => wrap(value.minus(unwrap(other)))),
  ]),
];

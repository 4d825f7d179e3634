import fc from "fast-check";
import { difference, intersection, LEAF, pathsIn, union } from "../../src/managed-fields/field-set";

const paths = fc.array(fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 }));
const setOf = (list) =>
  list
    .map((path) => path.reduceRight((below, name) => ({ [`f:${name}`]: below }), LEAF))
    .reduce(union, undefined);

test.each([
  { operation: union, keeps: (inLeft, inRight) => inLeft || inRight },
  { operation: intersection, keeps: (inLeft, inRight) => inLeft && inRight },
  { operation: difference, keeps: (inLeft, inRight) => inLeft && !inRight },
])("$operation.name agrees with plain lists of paths", ({ operation, keeps }) => {
  const property = fc.property(paths, paths, (left, right) => {
    const has = (list, path) => list.some((other) => other.join() === path.join());
    const kept = [...left, ...right].filter((path) => keeps(has(left, path), has(right, path)));
    const result = operation(setOf(left), setOf(right));
    expect(result).toEqual(setOf(kept));
    expect(pathsIn(result).sort()).toEqual([...new Set(kept.map((path) => `.${path.join(".")}`))].sort());
  });
  fc.assert(property, { seed: 1 });
});

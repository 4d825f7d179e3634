import { fieldChanges } from "../src";

test.each([
  ["nothing", { a: [1] }, { a: [1] }, []],
  ["a field deep down", { a: { b: 1, c: 2 } }, { a: { b: 3, c: 2 } }, ["a.b"]],
  ["the fields of an object that is new", {}, { a: { b: 1, c: 2 } }, ["a.b", "a.c"]],
  ["an empty object that is new", {}, { a: {} }, ["a"]],
  [
    "items by name",
    [{ name: "x", v: 1 }, { name: "y" }],
    [{ name: "z" }, { name: "x", v: 2 }],
    ["[x].v", "[y]", "[z]"],
  ],
  [
    "a list whose named items only moved",
    { l: [{ name: "x" }, { name: "y" }] },
    { l: [{ name: "y" }, { name: "x" }] },
    ["l"],
  ],
  ["items by place", { l: [1, 2] }, { l: [1, 3] }, ["l[1]"]],
  ["a list that grew", { l: [1] }, { l: [1, 2] }, ["l"]],
])("finds %s", (_name, before, after, paths) => {
  expect(fieldChanges(before, after).map(({ path }) => path)).toEqual(paths);
});

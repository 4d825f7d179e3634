import { brandOfPod, brandsOfNode, checkBrandList, parseBrandList } from "../src";

test("a list tolerates spaces, letter case and repeats", () => {
  expect(parseBrandList(" Reddwarf , LX,,lx ")).toEqual(["reddwarf", "lx"]);
});

test("a brand must fit a label", () => {
  expect([checkBrandList("lx, sparse"), checkBrandList("lx, a b")]).toEqual([
    undefined,
    expect.stringContaining('"a b"'),
  ]);
});

test.each([
  [undefined, "reddwarf"],
  [" ", "reddwarf"],
  [" LX", "lx"],
  ["unheard-of", "unheard-of"],
])("a pod that asks for %j gets %s", (asked, brand) => {
  expect(brandOfPod({ metadata: { annotations: { "reddwarf.io/zone-brand": asked } } })).toBe(brand);
});

test.each([
  [{ other: "label" }, undefined],
  [{ "reddwarf.io/zone-brands": "" }, []],
  [{ "reddwarf.io/zone-brands": "reddwarf,lx" }, ["reddwarf", "lx"]],
  [{ "brand.reddwarf.io/lx": "true", "brand.reddwarf.io/bhyve": "false" }, ["lx"]],
  [{ "reddwarf.io/zone-brands": "lx", "brand.reddwarf.io/sparse": "true" }, ["lx", "sparse"]],
])("a node with the labels %j offers %j", (labels, brands) => expect(brandsOfNode(labels)).toEqual(brands));

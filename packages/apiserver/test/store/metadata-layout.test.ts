import fc from "fast-check";
import { presenterFor } from "../../src/http/presenter";
import { encodeValue, StoredObject } from "../../src/store/stored-object";

const kind = { resource: { group: "", version: "v1", kind: "Thing" } };
const lookAlike = fc.constantFrom(
  "managedFields",
  "metadata",
  ',"managedFields":',
  '\\"',
  "\\",
  "}",
  "]",
  "é",
);
const { value: json } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, lookAlike, fc.integer(), fc.array(tie("value")), fields(tie("value"))),
}));

function fields(value) {
  return fc.dictionary(lookAlike, value, { maxKeys: 4, noNullPrototype: true });
}

test("metadata and managedFields are cut from the bytes as they would be from the object", () => {
  const property = fc.property(fields(json), json, (more, spec) => {
    const object = { kind: "Thing", apiVersion: "v1", metadata: { name: "a", ...more }, spec };
    const stored = StoredObject.decode("things//a", 7, Buffer.from(encodeValue(object)), {});
    const shown = (form) => JSON.parse(presenterFor(kind, form).object(stored).toString());
    const metadata = { ...object.metadata, resourceVersion: "7" };
    const lean = { ...metadata, managedFields: undefined };

    expect(shown({ as: "metadata" }).metadata).toEqual(metadata);
    expect(shown({ as: "metadata", dropsManagedFields: true }).metadata).toEqual(lean);
    expect(shown({ as: "object", dropsManagedFields: true })).toEqual({ ...object, metadata: lean });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

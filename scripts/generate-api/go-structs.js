// Reads struct layouts from the reflection data of a 64-bit, position-independent Go executable.
// OpenAPI doesn't say in which order fields come, what their protobuf numbers are, or which of them
// are pointers and so keep a zero (`replicas: 0`). The server's own type descriptors do.

const KIND = { pointer: 22, struct: 25, mask: 31 };
const HAS_PACKAGE = 1;
const TYPE = { flags: 20, kind: 23, name: 40, fields: 56, fieldCount: 64, packagePath: 80 };
const FIELD_BYTES = 24;
const RELOCATION_BYTES = 24;

/** Returns `package/path.Name` -> fields, with the fields of inlined structs lifted into their parent. */
export function readGoStructs(executable) {
  const types = typeSection(executable);
  const pointerAt = (offset) => Number(types.bytes.readBigUInt64LE(offset)) - types.address;
  const kindOf = (type) => types.bytes[type + TYPE.kind] & KIND.mask;

  function fieldsOf(struct, protoPrefix) {
    const first = pointerAt(struct + TYPE.fields);
    const count = types.bytes.readUInt32LE(struct + TYPE.fieldCount);
    return Array.from({ length: count }, (_, index) => first + index * FIELD_BYTES).flatMap((field) => {
      const { tag } = readName(types.bytes, pointerAt(field));
      const type = pointerAt(field + 8);
      const [name, ...options] = /json:"([^"]*)"/.exec(tag)?.[1].split(",") ?? ["-"];
      const number = /protobuf:"\w+,(\d+)/.exec(tag)?.[1];
      const proto = number && protoPrefix && [...protoPrefix, Number(number)];
      if (name === "-") return [];
      if (name === "") return fieldsOf(type, proto);
      const omitsZero = options.includes("omitzero");
      return [
        {
          name,
          proto,
          omitsZero,
          omitsEmpty: options.includes("omitempty"),
          pointer: kindOf(type) === KIND.pointer,
        },
      ];
    });
  }

  const structs = new Map();
  for (let type = 0; type + 96 <= types.bytes.length; type += 8) {
    // A named struct's fields follow its 96-byte descriptor, which tells it from other bytes.
    const isNamedStruct = kindOf(type) === KIND.struct && types.bytes[type + TYPE.flags] & HAS_PACKAGE;
    if (!isNamedStruct || pointerAt(type + TYPE.fields) !== type + 96) continue;
    const path = readName(types.bytes, types.bytes.readInt32LE(type + TYPE.packagePath)).name;
    const { name } = readName(types.bytes, types.bytes.readInt32LE(type + TYPE.name));
    if (path.startsWith("k8s.io/"))
      structs.set(`${path}.${name.split(".").at(-1)}`, () => fieldsOf(type, []));
  }
  return structs;
}

/** The section that holds the type descriptors, with its pointers relocated. */
function typeSection(executable) {
  const number = (offset) => Number(executable.readBigUInt64LE(offset));
  const sections = Array.from({ length: executable.readUInt16LE(60) }, (_, index) => {
    const header = number(40) + index * 64;
    const bytes = executable.subarray(number(header + 24), number(header + 24) + number(header + 32));
    return { nameAt: executable.readUInt32LE(header), address: number(header + 16), bytes };
  });
  const names = sections[executable.readUInt16LE(62)].bytes;
  const named = (wanted) => {
    const section = sections.find(
      ({ nameAt }) => names.toString("latin1", nameAt, names.indexOf(0, nameAt)) === wanted,
    );
    if (!section) throw new Error(`no ${wanted} section: this is not a position-independent Go executable`);
    return section;
  };
  const types = named(".data.rel.ro");
  const relocations = named(".rela").bytes;
  for (let entry = 0; entry < relocations.length; entry += RELOCATION_BYTES) {
    const target = Number(relocations.readBigUInt64LE(entry)) - types.address;
    if (target >= 0 && target < types.bytes.length)
      relocations.copy(types.bytes, target, entry + 16, entry + 24);
  }
  return types;
}

/** A Go name is a flag byte, then the name and an optional tag, each behind a varint length. */
function readName(bytes, start) {
  let offset = start + 1;
  const text = () => {
    let length = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      more = bytes[offset] >= 0x80;
      length |= (bytes[offset++] & 0x7f) << shift;
    }
    return bytes.toString("utf8", offset, (offset += length));
  };
  return { name: text(), tag: bytes[start] & 2 ? text() : "" };
}

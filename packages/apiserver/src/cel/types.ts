/** What is known of a value before it exists. */
export interface Type {
  readonly name: string;
  /** Of a list or an optional, what it holds. Of a map, its keys and its values. */
  readonly params?: readonly Type[];
  /** Of an object, by the name that expressions use. */
  readonly fields?: ReadonlyMap<string, ObjectField>;
  /** The most characters, items or entries that it can have. Only cost estimates use it. */
  readonly size?: number;
  /** Of a list whose order means nothing: the fields that tell its items apart, or none in a set. */
  readonly listKeys?: readonly string[];
}

export interface ObjectField {
  /** Its name in JSON. */
  readonly key: string;
  readonly type: Type;
}

export const DYN: Type = { name: "dyn" };
export const BOOL: Type = { name: "bool" };
export const INT: Type = { name: "int" };
export const STRING: Type = { name: "string" };

export const listOf = (item: Type, size?: number): Type => ({ name: "list", params: [item], size });
export const mapOf = (key: Type, value: Type, size?: number): Type => ({
  name: "map",
  params: [key, value],
  size,
});
export const optionalOf = (type: Type): Type => ({ name: "optional", params: [type] });

/** What a list, a map or an optional holds. */
export const contentOf = (type: Type | undefined): Type => type?.params?.at(-1) ?? DYN;

export function nameOf({ name, params }: Type): string {
  return params ? `${name}(${params.map(nameOf).join(", ")})` : name;
}

/** Signatures have them, as in `list<T>.first(): optional<T>`. */
export const isVariable = ({ name }: Type): boolean => name.length === 1;

/** Whether a value of the type `given` may be one of the type `wanted`. Fills in the variables of `wanted`. */
export function isAssignable(wanted: Type, given: Type, variables = new Map<string, Type>()): boolean {
  if (isVariable(wanted)) {
    const earlier = variables.get(wanted.name);
    const both = earlier ? commonType(earlier, given) : given;
    if (both) variables.set(wanted.name, both);
    return both !== undefined;
  }
  if (wanted.name === "dyn" || given.name === "dyn") return true;
  return (
    wanted.name === given.name &&
    (wanted.params ?? []).every((param, index) =>
      isAssignable(param, given.params?.[index] ?? DYN, variables),
    )
  );
}

/** The type of a value that is of one of the two, if they go together. */
export function commonType(left: Type, right: Type): Type | undefined {
  if (left === right || right.name === "null_type") return left;
  if (left.name === "null_type") return right;
  const size = Math.max(left.size ?? 0, right.size ?? 0);
  if (left.name === "dyn" || right.name === "dyn" || left.fields !== right.fields)
    return isAssignable(left, right) ? { ...DYN, size } : undefined;
  if (left.name !== right.name) return undefined;
  const params = left.params?.map((param, index) => commonType(param, right.params?.[index] ?? DYN));
  return !params || params.every((param) => param !== undefined) ? { ...left, params, size } : undefined;
}

export function substitute(type: Type, variables: ReadonlyMap<string, Type>): Type {
  if (isVariable(type)) return variables.get(type.name) ?? DYN;
  return type.params ? { ...type, params: type.params.map((param) => substitute(param, variables)) } : type;
}

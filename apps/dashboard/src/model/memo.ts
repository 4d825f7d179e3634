/** A changed object comes as a new one, so what is worked out from an object holds for as long as it lives. */
export function perObject<T extends object, R extends object>(derive: (object: T) => R): (object: T) => R {
  const known = new WeakMap<T, R>();
  return (object) => {
    const result = known.get(object) ?? derive(object);
    known.set(object, result);
    return result;
  };
}

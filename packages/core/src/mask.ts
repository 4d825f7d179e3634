import { MASK, type Secret } from "./api";
import { getOwn } from "./json";

type Values = Readonly<Record<string, string>> | undefined;

export const holdsSecrets = (collection: string): boolean => collection === "secrets";

/**
 * A Secret without its values. Annotations go too, since kubectl and others keep a copy of the whole object in
 * one. Given the version before, it shows which of them changed.
 */
export function masked(secret: Secret, earlier?: Secret): Secret {
  const { metadata, data } = secret;
  const annotations = maskValues(metadata.annotations, earlier?.metadata.annotations);
  const hidden = {
    metadata: { ...metadata, annotations },
    data: maskValues(data, earlier?.data),
  };
  return { ...secret, ...hidden };
}

function maskValues(values: Values, earlier: Values): Record<string, string> | undefined {
  const mask = (name: string, value: string) =>
    (getOwn(earlier, name) ?? value) === value ? MASK : `${MASK} changed`;
  return (
    values && Object.fromEntries(Object.entries(values).map(([name, value]) => [name, mask(name, value)]))
  );
}

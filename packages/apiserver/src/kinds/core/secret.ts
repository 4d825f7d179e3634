import { createPrivateKey, X509Certificate } from "node:crypto";
import { isJsonObject, type Secret, Secrets, setOwn } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { requireText, validateImmutable } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { bytesOf, DATA_BYTES_MAX, validateFrozen, validateKeys } from "./key-value-data";

const ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name";

export const secretKind: Kind<Secret> = {
  resource: Secrets,

  setDefaults(secret) {
    secret.type ??= "Opaque";
    for (const [key, text] of Object.entries(secret.stringData ?? {})) {
      setOwn((secret.data ??= {}), key, Buffer.from(text).toString("base64"));
    }
    secret.stringData = undefined;
  },
  validate(secret, root) {
    validateKeys(secret.data, root.at("data"));
    if (bytesOf(secret.data, "base64") > DATA_BYTES_MAX) root.at("data").tooLong(DATA_BYTES_MAX);
    validateForType(secret, root);
  },
  validateUpdate(secret, old, root) {
    validateImmutable(secret, old, ["type"], root);
    validateFrozen(secret, old, ["data"], root);
  },
  warnings: ({ type, data = {} }) =>
    type === "kubernetes.io/tls" && !isKeyPair(data["tls.crt"], data["tls.key"])
      ? ["tls.crt and tls.key are not a certificate and its key in PEM"]
      : [],

  selectableFields: { type: ({ type }) => type ?? "" },
  columns: [
    nameColumn,
    { name: "Type", description: "What the data is for.", cell: ({ type }) => type ?? "" },
    { name: "Data", description: "The number of keys.", cell: ({ data = {} }) => Object.keys(data).length },
    ageColumn,
  ],
};

function validateForType({ type, metadata, data = {} }: Secret, root: Field): void {
  const field = root.at("data");
  const requireKeys = (...keys: string[]) => {
    for (const key of keys) if (data[key] === undefined) field.key(key).required();
  };
  const requireJson = (key: string) => {
    requireKeys(key);
    if (data[key] !== undefined && !holdsJsonObject(data[key])) {
      field.key(key).invalid("<secret contents redacted>", "must be a JSON object");
    }
  };
  if (type === "kubernetes.io/service-account-token") {
    const annotation = root.at("metadata").at("annotations").key(ACCOUNT_ANNOTATION);
    requireText(metadata.annotations?.[ACCOUNT_ANNOTATION], annotation);
  }
  if (type === "kubernetes.io/dockercfg") requireJson(".dockercfg");
  if (type === "kubernetes.io/dockerconfigjson") requireJson(".dockerconfigjson");
  if (type === "kubernetes.io/basic-auth" && (data.username ?? data.password) === undefined)
    requireKeys("username", "password");
  if (type === "kubernetes.io/ssh-auth") requireText(data["ssh-privatekey"], field.key("ssh-privatekey"));
  if (type === "kubernetes.io/tls") requireKeys("tls.crt", "tls.key");
}

function isKeyPair(certificate = "", key = ""): boolean {
  try {
    // With a passphrase given, an encrypted key fails instead of prompting for one.
    const privateKey = createPrivateKey({ key: Buffer.from(key, "base64"), passphrase: "" });
    return new X509Certificate(Buffer.from(certificate, "base64")).checkPrivateKey(privateKey);
  } catch {
    return false;
  }
}

function holdsJsonObject(base64: string): boolean {
  try {
    const value: unknown = JSON.parse(Buffer.from(base64, "base64").toString());
    return value === null || isJsonObject(value);
  } catch {
    return false;
  }
}

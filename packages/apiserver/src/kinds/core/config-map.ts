import { type ConfigMap, ConfigMaps, getOwn } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { bytesOf, DATA_BYTES_MAX, validateFrozen, validateKeys } from "./key-value-data";

export const configMapKind: Kind<ConfigMap> = {
  resource: ConfigMaps,
  shortNames: ["cm"],

  validate({ data, binaryData }, root) {
    validateKeys(data, root.at("data"));
    validateKeys(binaryData, root.at("binaryData"));
    for (const key of Object.keys(data ?? {})) {
      if (getOwn(binaryData, key) !== undefined)
        root.at("data").key(key).invalid(key, "is also a key of binaryData");
    }
    if (bytesOf(data, "utf8") + bytesOf(binaryData, "base64") > DATA_BYTES_MAX)
      root.key("").tooLong(DATA_BYTES_MAX);
  },
  validateUpdate: (map, old, root) => validateFrozen(map, old, ["data", "binaryData"], root),

  columns: [
    nameColumn,
    {
      name: "Data",
      description: "The number of keys.",
      cell: ({ data = {}, binaryData = {} }) => Object.keys(data).length + Object.keys(binaryData).length,
    },
    ageColumn,
  ],
};

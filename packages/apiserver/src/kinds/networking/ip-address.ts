import { checkDnsSubdomain, type IPAddress, IPAddresses, type ParentReference } from "@reddwarf/core";
import { checkPathSegment } from "../../validation/metadata";
import { checkCanonicalIp } from "../../validation/network";
import { requireText, validateImmutable } from "../../validation/rules";
import { nameColumn } from "../columns";
import type { Kind } from "../kind";

export const ipAddressKind: Kind<IPAddress> = {
  resource: IPAddresses,
  shortNames: ["ip"],
  checkName: checkCanonicalIp,

  validate({ spec }, root) {
    const parent = spec.parentRef as ParentReference | undefined;
    const field = root.at("spec").at("parentRef");
    if (!parent) {
      field.required();
      return;
    }
    if (parent.group) field.at("group").check(parent.group, checkDnsSubdomain);
    requireText(parent.resource, field.at("resource"), checkPathSegment);
    requireText(parent.name, field.at("name"), checkPathSegment);
    if (parent.namespace) field.at("namespace").check(parent.namespace, checkPathSegment);
  },
  validateUpdate: ({ spec }, old, root) => validateImmutable(spec, old.spec, ["parentRef"], root.at("spec")),

  columns: [
    nameColumn,
    {
      name: "ParentRef",
      description: "The object that has the address.",
      cell({ spec: { parentRef } }) {
        const { resource, group, namespace, name } = parentRef;
        return [(group ? `${resource}.${group}` : resource).toLowerCase(), namespace, name]
          .filter(Boolean)
          .join("/");
      },
    },
  ],
};

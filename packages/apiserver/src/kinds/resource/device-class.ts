import { type DeviceClass, DeviceClasses } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { eachOfAtMost, ITEMS_MAX, validateConfiguration, validateSelectors } from "./rules";

export const deviceClassKind: Kind<DeviceClass> = {
  resource: DeviceClasses,
  returnsDeleted: true,
  desiredState: ({ spec }) => spec,

  setDefaults({ spec }) {
    // An alpha field, which Kubernetes 1.34 drops too.
    spec.extendedResourceName = undefined;
  },
  validate({ spec }, root) {
    validateSelectors(spec.selectors, root.at("spec").at("selectors"));
    eachOfAtMost(spec.config, ITEMS_MAX, root.at("spec").at("config"), validateConfiguration);
  },

  columns: [nameColumn, ageColumn],
};

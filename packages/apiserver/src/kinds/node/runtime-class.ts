import { checkDnsLabel, type RuntimeClass, RuntimeClasses } from "@reddwarf/core";
import { validateLabels } from "../../validation/metadata";
import { eachItem, repeatFinder, validateImmutable } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { validateOverhead } from "../pod/spec/resources";
import { validateToleration } from "../pod/spec/scheduling";

export const runtimeClassKind: Kind<RuntimeClass> = {
  resource: RuntimeClasses,
  takesAnyFinalizer: true,
  createsOnUpdate: true,
  updateNeedsVersion: true,

  validate({ handler, overhead, scheduling }, root) {
    root.at("handler").check(handler, checkDnsLabel);
    validateOverhead(overhead?.podFixed, root.at("overhead"));
    validateLabels(scheduling?.nodeSelector, root.at("scheduling").at("nodeSelector"));
    const isRepeat = repeatFinder();
    const list = root.at("scheduling").at("tolerations");
    eachItem(scheduling?.tolerations, list, (toleration, field, index) => {
      // Kubernetes names the list twice in these paths.
      validateToleration(toleration, list.at("tolerations").at(index));
      const { key, operator, value, effect } = toleration;
      if (isRepeat(JSON.stringify([key, operator, value, effect]))) field.duplicate(toleration);
    });
  },
  validateUpdate: (runtimeClass, old, root) => validateImmutable(runtimeClass, old, ["handler"], root),

  columns: [
    nameColumn,
    { name: "Handler", description: "The runtime that it asks for.", cell: ({ handler }) => handler },
    ageColumn,
  ],
};

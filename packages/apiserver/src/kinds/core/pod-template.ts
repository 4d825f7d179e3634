import { type PodTemplate, PodTemplates } from "@reddwarf/core";
import { nameColumn, selectorCell } from "../columns";
import type { Kind } from "../kind";
import { containerColumns, defaultTemplate, validateTemplate } from "../pod/template";
import { podSpecWarnings } from "../pod/warnings";

export const podTemplateKind: Kind<PodTemplate> = {
  resource: PodTemplates,
  returnsDeleted: true,

  setDefaults: ({ template }) => defaultTemplate(template),
  validate({ template }, root) {
    validateTemplate(template, root.at("template"));
  },
  warnings: ({ template }) => podSpecWarnings(template.spec, "template.spec"),

  desiredState: ({ template }) => template,
  columns: [
    nameColumn,
    ...containerColumns<PodTemplate>(({ template }) => template, false),
    {
      name: "Pod Labels",
      description: "The labels that its pods get.",
      cell: ({ template }) => selectorCell({ matchLabels: template.metadata?.labels }),
    },
  ],
};

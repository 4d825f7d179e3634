// Mends for the filters that compare the pod with the node alone.
import {
  BRAND_ANNOTATION,
  BRAND_LABEL_PREFIX,
  checkLabelValue,
  getOwn,
  type LabelRequirement,
  matchesLabels,
  requirementsOf,
  type Taint,
  TAINT_UNSCHEDULABLE,
  tolerates,
} from "@reddwarf/core";
import { matchesNode } from "../../plugins/node-affinity";
import type { Mend, Misfit } from "./mend";

export function mendBrand({ view, pod, placement: { shape }, info: { name, brands = [] } }: Misfit): Mend[] {
  const { defaultBrand } = view.settings;
  const offered = brands.includes(defaultBrand) ? defaultBrand : brands[0];
  const mends: Mend[] = [];
  if (offered) {
    const instead = pod.spec.runtimeClassName ? ", and for no RuntimeClass" : "";
    const description = `ask for the brand ${offered} (annotation ${BRAND_ANNOTATION})${instead}`;
    const podPatch = {
      metadata: { annotations: { [BRAND_ANNOTATION]: offered } },
      spec: { runtimeClassName: null },
    };
    mends.push({ kind: "brand", cost: 3, step: { description, podPatch } });
  }
  if (!checkLabelValue(shape.brand)) {
    const description = `offer the brand ${shape.brand} on ${name} (its agent's --supported-brands)`;
    const nodePatch = { metadata: { labels: { [BRAND_LABEL_PREFIX + shape.brand]: "true" } } };
    mends.push({ kind: "offer", cost: 4, step: { description, nodePatch } });
  }
  return mends;
}

/** A controller takes the taint off a node that is uncordoned. */
export function mendCordon({ info }: Misfit): Mend[] {
  const taints = info.taints.filter(({ key }) => key !== TAINT_UNSCHEDULABLE);
  const step = { description: `uncordon ${info.name}`, nodePatch: { spec: { unschedulable: null, taints } } };
  return [{ kind: "uncordon", cost: 1.5, step }];
}

/** A taint that says that the node is unwell is no taint to tolerate. */
export function mendTaints({ pod, placement: { shape }, info }: Misfit): Mend[] {
  const repelling = info.taints.filter(
    (taint) =>
      taint.effect !== "PreferNoSchedule" && !shape.tolerations.some((each) => tolerates(each, taint)),
  );
  const symptoms = repelling.filter(({ key }) => key.startsWith("node.kubernetes.io/"));
  if (symptoms.length > 0) {
    const description = `mend ${info.name}, so that it loses the taint ${format(symptoms)}`;
    const taints = info.taints.filter((taint) => !symptoms.includes(taint));
    return [{ kind: "heal", cost: 3, step: { description, nodePatch: { spec: { taints } } } }];
  }
  const added = repelling.map(({ key, value, effect }) =>
    value ? { key, operator: "Equal", value, effect } : { key, operator: "Exists", effect },
  );
  const podPatch = { spec: { tolerations: [...(pod.spec.tolerations ?? []), ...added] } };
  const step = { description: `tolerate the taint ${format(repelling)}`, podPatch };
  return [{ kind: "tolerate", cost: 1 + repelling.length, step }];
}

function format(taints: readonly Taint[]): string {
  return taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`).join(" and ");
}

export function mendNodeAffinity(misfit: Misfit): Mend[] {
  const { shape } = misfit.placement;
  const selector = requirementsOf({ matchLabels: shape.nodeSelector });
  const terms = shape.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  return [
    ...terms.flatMap(({ matchExpressions = [] }) => labelling([...selector, ...matchExpressions], misfit)),
    ...loosening(misfit),
  ];
}

/** Labels that state a fact about the machine, which another value would not change. */
const FACTS = /^((beta\.)?kubernetes\.io\/(os|arch|hostname)$|brand\.reddwarf\.io\/)/;

function labelling(requirements: readonly LabelRequirement[], { info }: Misfit): Mend[] {
  const unmet = requirements.filter((requirement) => !matchesLabels([requirement], info.labels));
  if (unmet.length === 0 || unmet.some(({ key }) => FACTS.test(key))) return [];
  const labels = new Map(
    unmet.map(({ key }) => [key, valueMeeting(requirements.filter((each) => each.key === key))]),
  );
  const words = [...labels].map(([key, value]) => (value === null ? `${key}-` : `${key}=${value}`));
  const costOf = (key: string) => (getOwn(info.labels, key) === undefined ? 1 : 2.5);
  const cost = [...labels.keys()].reduce((sum, key) => sum + costOf(key), 1);
  const nodePatch = { metadata: { labels: Object.fromEntries(labels) } };
  return [{ kind: "label", cost, step: { description: `label ${info.name} ${words.join(" ")}`, nodePatch } }];
}

/** For requirements on one key. Null is for no label. */
function valueMeeting(requirements: readonly LabelRequirement[]): string | null {
  const guesses = requirements.flatMap(({ operator, values = [] }) => {
    if (operator === "Gt" || operator === "Lt")
      return String(Number(values[0]) + (operator === "Gt" ? 1 : -1));
    return operator === "Exists" ? "true" : values;
  });
  const meetsAll = (value: string) =>
    requirements.every((each) => matchesLabels([each], { [each.key]: value }));
  return guesses.find((value) => !checkLabelValue(value) && meetsAll(value)) ?? null;
}

function loosening({ pod: { spec }, info }: Misfit): Mend[] {
  const unmet = Object.entries(spec.nodeSelector ?? {}).filter(
    ([key, value]) => getOwn(info.labels, key) !== value,
  );
  if (unmet.length > 0) {
    const description = `drop ${unmet.map((label) => label.join("=")).join(" and ")} from the nodeSelector`;
    const podPatch = { spec: { nodeSelector: Object.fromEntries(unmet.map(([key]) => [key, null])) } };
    return [{ kind: "unselect", cost: 2 + unmet.length, step: { description, podPatch } }];
  }
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  if (!required || matchesNode(required, info)) return [];
  const podPatch = {
    spec: { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: null } } },
  };
  return [
    { kind: "unselect", cost: 3.5, step: { description: "drop the required node affinity", podPatch } },
  ];
}

import { allContainers, type PodSpec, type PodStatus, Quantity } from "@reddwarf/core";

const COUNTED = ["cpu", "memory"] as const;

export function qosClassOf(spec: PodSpec): PodStatus["qosClass"] {
  const holders = spec.resources ? [spec] : allContainers(spec);
  let asksForAny = false;
  let isGuaranteed = true;
  for (const { resources } of holders) {
    for (const name of COUNTED) {
      const request = positive(resources?.requests?.[name]);
      const limit = positive(resources?.limits?.[name]);
      if (request ?? limit) asksForAny = true;
      if (!request || !limit || !isSameAmount(request, limit)) isGuaranteed = false;
    }
  }
  return !asksForAny ? "BestEffort" : isGuaranteed ? "Guaranteed" : "Burstable";
}

const positive = (amount: string | undefined) =>
  amount === "0" || amount?.startsWith("-") ? undefined : amount;

const isSameAmount = (a: string, b: string) => a === b || Quantity.parse(a).compare(Quantity.parse(b)) === 0;

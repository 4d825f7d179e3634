import { getOwn } from "@reddwarf/core";
import { concernsClaims } from "../snapshot/change";
import type { NodeInfo } from "../snapshot/snapshot";
import { allOf, type Filter, FITS, type Plugin, unresolvable } from "./plugin";

/** Each label, with the one that has replaced it on nodes. */
const LABELS = ["zone", "region"].flatMap((level) => {
  const successor = `topology.kubernetes.io/${level}`;
  return [successor, `failure-domain.beta.kubernetes.io/${level}`].map((key) => ({ key, successor }));
});

/** Volumes that say where they are by labels, as they did before there was node affinity. */
export const volumeZone: Plugin = {
  name: "VolumeZone",

  clusterFilterFor({ namespace, claims }, { storage }) {
    const filters: Filter[] = [];
    for (const name of claims) {
      const volume = storage.volumes.get(storage.claim(namespace, name)?.spec.volumeName ?? "");
      for (const { key, successor } of LABELS) {
        const places = getOwn(volume?.metadata.labels, key)?.split("__");
        if (!places || places.includes("")) continue;
        const detail = () => `the volume of claim ${name} needs ${key} in (${places.join()})`;
        const elsewhere = unresolvable("node(s) had no available volume zone", detail);
        filters.push((node) => {
          const place = getOwn(node.labels, key) ?? getOwn(node.labels, successor) ?? "";
          return places.includes(place) || isNowhere(node) ? FITS : elsewhere;
        });
      }
    }
    return allOf(filters);
  },

  isHelpedBy: concernsClaims,
};

/** In a cluster of one zone, nodes often don't name it. */
function isNowhere({ labels }: NodeInfo): boolean {
  return LABELS.every(({ key }) => getOwn(labels, key) === undefined);
}

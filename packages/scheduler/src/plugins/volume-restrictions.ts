import { keyOf } from "@reddwarf/core";
import { concernsClaims } from "../snapshot/change";
import { type Plugin, unschedulable } from "./plugin";

const IN_USE =
  "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod";

/** Only one pod at a time may have a ReadWriteOncePod claim. */
export const volumeRestrictions: Plugin = {
  name: "VolumeRestrictions",

  clusterFilterFor({ namespace, claims }, { storage }) {
    for (const name of claims) {
      if (!storage.claim(namespace, name)?.spec.accessModes?.includes("ReadWriteOncePod")) continue;
      const [user] = storage.users.get(keyOf({ namespace, name }));
      if (!user) continue;
      const refusal = unschedulable(IN_USE, () => `${keyOf(user)} has the claim ${name}`);
      return () => refusal;
    }
    return undefined;
  },

  isHelpedBy(change, shape) {
    if (change.kind !== "pod-removed") return concernsClaims(change, shape);
    const { namespace, claims } = change.pod;
    return namespace === shape.namespace && claims.some((name) => shape.claims.includes(name));
  },
};

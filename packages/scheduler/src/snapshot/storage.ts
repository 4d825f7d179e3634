import { keyOf, type PersistentVolume, type PersistentVolumeClaim, type StorageClass } from "@reddwarf/core";
import { Buckets } from "./buckets";
import type { Resident } from "./resident";

/** How a claim that waited for a pod is to be met. */
export interface VolumeChoice {
  readonly claim: PersistentVolumeClaim;
  readonly nodeName: string;
  /** Undefined if one is to be provisioned. */
  readonly volume: PersistentVolume | undefined;
}

/** Claims, volumes and classes, with the choices that the API doesn't show yet. */
export class Storage {
  /** By `namespace/name`. */
  readonly claims = new Map<string, PersistentVolumeClaim>();
  readonly volumes = new Map<string, PersistentVolume>();
  readonly classes = new Map<string, StorageClass>();
  /** By the claim's `namespace/name`. */
  readonly users = new Buckets<Resident>();
  /** By the claim's uid. Pods that share a claim each hold a choice, and those agree on the volume. */
  private readonly choicesByClaim = new Buckets<VolumeChoice>();
  private readonly choicesByVolume = new Buckets<VolumeChoice>();

  claim(namespace: string | undefined, name: string): PersistentVolumeClaim | undefined {
    return this.claims.get(keyOf({ namespace, name }));
  }

  choiceFor({ metadata }: PersistentVolumeClaim): VolumeChoice | undefined {
    const [choice] = this.choicesByClaim.get(metadata.uid);
    return choice;
  }

  isChosen({ metadata }: PersistentVolume): boolean {
    return this.choicesByVolume.get(metadata.name).size > 0;
  }

  /** Keeps other pods from choosing otherwise, until the function that it returns is called. */
  hold(choices: readonly VolumeChoice[]): () => void {
    const file = (action: "add" | "delete") => {
      for (const choice of choices) {
        this.choicesByClaim[action](choice.claim.metadata.uid, choice);
        if (choice.volume) this.choicesByVolume[action](choice.volume.metadata.name, choice);
      }
    };
    file("add");
    return () => file("delete");
  }

  changeUsers(pod: Resident, by: 1 | -1): void {
    for (const name of pod.claims) {
      this.users[by > 0 ? "add" : "delete"](keyOf({ namespace: pod.namespace, name }), pod);
    }
  }
}

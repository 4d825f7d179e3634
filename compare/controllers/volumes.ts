import { PersistentVolumeClaims, PersistentVolumes } from "@reddwarf/core";
import { claimSpec } from "./objects";

const volume = (storage, storageClassName) => ({
  spec: {
    capacity: { storage },
    accessModes: ["ReadWriteOnce"],
    storageClassName,
    hostPath: { path: "/srv/unused" },
  },
});
const phases =
  (claims, volumes) =>
  ({ PersistentVolumeClaim, PersistentVolume }) =>
    expect(
      [PersistentVolumeClaim, PersistentVolume].map((some) => some.map(({ status }) => status.phase)),
    ).toEqual([claims, volumes]);

export function claims({ create, remove, agree }) {
  test("is bound to the smallest volume that fits, and releases it", async () => {
    for (const size of [1, 3, 5])
      await create(PersistentVolumes, `sized-${size}`, volume(`${size}Gi`, "sized"));
    await agree(phases([], ["Available", "Available", "Available"]));
    await create(PersistentVolumeClaims, "data", { spec: claimSpec("2Gi", "sized") });
    await agree(phases(["Bound"], ["Available", "Bound", "Available"]));
    await remove(PersistentVolumeClaims, "data");
    await agree(phases([], ["Available", "Released", "Available"]));
  });

  test("waits for the volume that it names", async () => {
    await create(PersistentVolumeClaims, "data", {
      spec: { ...claimSpec("1Gi", "named"), volumeName: "named" },
    });
    await agree(phases(["Pending"], []));
    await create(PersistentVolumes, "named", volume("1Gi", "named"));
    await agree(phases(["Bound"], ["Bound"]));
  });
}

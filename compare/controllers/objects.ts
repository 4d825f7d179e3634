// What the scenarios make, and how they look at a snapshot.
import { controllerOf } from "@reddwarf/core";

export const LABELS = { app: "web" };

export const template = (image = "v1", spec = {}) => ({
  metadata: { labels: LABELS },
  spec: { containers: [{ name: "main", image }], ...spec },
});

/** Its pods run, and never become ready. */
export const broken = (image = "broken") =>
  template(image, { readinessGates: [{ conditionType: "example.com/never" }] });

export const workload = (spec = {}) => ({
  spec: { selector: { matchLabels: LABELS }, template: template(), ...spec },
});

export const claimSpec = (storage = "1Gi", storageClassName = "") => ({
  accessModes: ["ReadWriteOnce"],
  storageClassName,
  resources: { requests: { storage } },
});

/** Expects the pods' images, with a `?` after those that are not ready. */
export const runs =
  (...images) =>
  ({ Pod }) =>
    expect(
      Pod.map(({ spec, status }) => spec.containers[0].image + (status.isReady ? "" : "?")).sort(),
    ).toEqual(images.sort());

export const times = (count, image) => new Array(count).fill(image);
export const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);
export const ownersOf = (objects) => objects.map((object) => controllerOf(object)?.kind);

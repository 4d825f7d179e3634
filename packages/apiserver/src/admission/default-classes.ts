import {
  type ApiObject,
  DEFAULT_STORAGE_CLASS_ANNOTATIONS,
  IngressClasses,
  Ingresses,
  PersistentVolumeClaims,
  type Resource,
  STORAGE_CLASS_ANNOTATION,
  StorageClasses,
} from "@reddwarf/core";
import { INGRESS_CLASS_ANNOTATION } from "../kinds/networking/ingress";
import { lookUpAll } from "../kinds/storage";
import type { Store } from "../store/store";
import { type AdmissionPlugin, creates } from "./admission";

const DEFAULT_INGRESS_MARKS = ["ingressclass.kubernetes.io/is-default-class"];

/** Gives a new claim or Ingress that names no class the default one. An empty name asks for none. */
export function defaultClasses(store: Store): AdmissionPlugin {
  /** Of several the newest holds, so that a default can be replaced without a gap. */
  function defaultOf(resource: Resource, marks: readonly string[]): string | undefined {
    const isDefault = ({ metadata }: ApiObject) =>
      marks.some((mark) => metadata.annotations?.[mark] === "true");
    return lookUpAll(store, resource)
      .filter(isDefault)
      .map(({ metadata }) => metadata)
      .sort((a, b) => b.creationTimestamp.localeCompare(a.creationTimestamp) || (a.name < b.name ? -1 : 1))[0]
      ?.name;
  }

  return {
    mutate(attempt) {
      const { annotations } = attempt.object.metadata;
      if (creates(attempt, PersistentVolumeClaims) && annotations?.[STORAGE_CLASS_ANNOTATION] === undefined) {
        attempt.object.spec.storageClassName ??= defaultOf(StorageClasses, DEFAULT_STORAGE_CLASS_ANNOTATIONS);
      }
      if (creates(attempt, Ingresses) && annotations?.[INGRESS_CLASS_ANNOTATION] === undefined) {
        attempt.object.spec.ingressClassName ??= defaultOf(IngressClasses, DEFAULT_INGRESS_MARKS);
      }
    },
  };
}

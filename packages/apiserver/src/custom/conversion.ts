import { randomUUID } from "node:crypto";
import {
  type ApiObject,
  type CustomResourceDefinitionSpec,
  isJsonObject,
  type Json,
  type JsonObject,
  StatusError,
} from "@reddwarf/core";
import { normalize } from "../schema/normalize";
import { structNamed } from "../schema/table";
import type { Store } from "../store/store";
import { Field } from "../validation/field";
import { validateAnnotations, validateLabels } from "../validation/metadata";
import { callWebhook, describeFailure } from "../webhooks/caller";
import type { Converter } from "./versions";

export const REVIEW_VERSIONS = ["v1", "v1beta1"];
const TIMEOUT_MS = 30_000;
const OBJECTS_PER_CALL = 250;
const ANSWER_BYTES_MAX = 128 * 2 ** 20;

/** Undefined where versions differ in nothing but their name. */
export function webhookConverter(
  store: Store,
  { conversion, names }: CustomResourceDefinitionSpec,
): Converter | undefined {
  const { clientConfig, conversionReviewVersions = [] } = conversion?.webhook ?? {};
  if (!clientConfig) return undefined;
  const reviewVersion = conversionReviewVersions.find((version) => REVIEW_VERSIONS.includes(version)) ?? "v1";

  const call: Converter = async (objects, desiredAPIVersion) => {
    const request = { uid: randomUUID(), desiredAPIVersion, objects };
    const review = { kind: "ConversionReview", apiVersion: `apiextensions.k8s.io/${reviewVersion}`, request };
    const answer = await callWebhook(store, clientConfig, review, {
      timeoutMs: TIMEOUT_MS,
      answerBytesMax: ANSWER_BYTES_MAX,
    });
    const converted = objectsIn(answer, reviewVersion === "v1" ? request.uid : undefined);
    if (converted.length !== objects.length)
      throw new Error(`it returned ${converted.length} objects for ${objects.length}`);
    return objects.map((original, index) => accepted(converted[index], original, desiredAPIVersion));
  };

  return async (objects, apiVersion) => {
    const converted: ApiObject[] = [];
    try {
      for (let at = 0; at < objects.length; at += OBJECTS_PER_CALL)
        converted.push(...(await call(objects.slice(at, at + OBJECTS_PER_CALL), apiVersion)));
      return converted;
    } catch (error) {
      const from = objects[0]?.apiVersion ?? "";
      throw new StatusError(
        500,
        "InternalError",
        `conversion webhook for ${from}, Kind=${names.kind} failed: ${describeFailure(error)}`,
      );
    }
  };
}

function objectsIn({ response }: JsonObject, uid: string | undefined): Json[] {
  if (!isJsonObject(response)) throw new Error("its answer has no response");
  if (uid && response.uid !== uid) throw new Error("response.uid is not that of the request");
  const { status, message } = isJsonObject(response.result) ? response.result : {};
  if (status !== "Success")
    throw new Error(
      typeof message === "string" && message ? message : "response.result.status is not Success",
    );
  return Array.isArray(response.convertedObjects) ? response.convertedObjects : [];
}

/** Of the metadata, a webhook may change the labels and annotations alone. */
function accepted(given: Json | undefined, original: ApiObject, apiVersion: string): ApiObject {
  if (!isJsonObject(given) || given.apiVersion !== apiVersion || given.kind !== original.kind)
    throw new Error(`it did not return a ${original.kind ?? ""} of ${apiVersion}`);
  const metadata = normalize(structNamed("ObjectMeta"), given.metadata ?? null)
    .object as unknown as ApiObject["metadata"];
  const changed = (["name", "namespace", "uid"] as const).find(
    (key) => metadata[key] !== original.metadata[key],
  );
  if (changed) throw new Error(`it changed metadata.${changed}`);
  const { labels, annotations } = metadata;
  const [problem] = Field.collect((root) => {
    validateLabels(labels, root.at("labels"));
    validateAnnotations(annotations, root.at("annotations"));
  });
  if (problem)
    throw new Error(`it returned invalid metadata.${problem.field ?? ""}: ${problem.message ?? ""}`);
  return { ...given, metadata: { ...original.metadata, labels, annotations } };
}

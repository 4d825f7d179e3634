import { allContainers, brandOfPod } from "@reddwarf/core";
import type { ImageRequest } from "./images";
import type { PodWorker } from "./worker";

const LINUX_BRAND = "lx";

/** On illumos, a pod that names no brand and has a Linux image runs as lx. So there its images come first. */
export async function chooseBrand(worker: PodWorker): Promise<string> {
  const { pod, context, endingSignal: signal } = worker;
  const { node, runtime, images } = context;
  const brand = brandOfPod(pod, node.defaultBrand);
  const isOpen = brandOfPod(pod, "") === "" && brand !== "bhyve" && node.brands.includes(LINUX_BRAND);
  if (!isOpen || runtime.systemOf?.(brand) !== "illumos") return brand;
  for (const container of allContainers(pod.spec)) {
    const record: ImageRequest["record"] = (...note) => worker.container(container.name)?.record(...note);
    const { root } = await images.ensure({ pod, container, brand, record, signal });
    if (root.kind === "image" && root.os === "linux") return LINUX_BRAND;
  }
  return brand;
}

import { type Pod, Pods } from "@reddwarf/core";
import { counted } from "../model/format";
import { healthOfPod, worstFirst } from "../model/pod";
import { Section, Status } from "../parts/labels";
import { linkToObject } from "../state/route";

const LISTED_MAX = 120;

export function PodList({
  pods,
  noteOf,
}: {
  pods: readonly Pod[];
  noteOf: (pod: Pod) => string | undefined;
}) {
  if (pods.length === 0) return null;
  return (
    <Section title="Pods">
      <ul class="rows">
        {worstFirst(pods)
          .slice(0, LISTED_MAX)
          .map((pod) => (
            <li key={pod.metadata.uid}>
              <div>
                <a href={linkToObject(Pods, pod.metadata)}>{pod.metadata.name}</a>{" "}
                <span class="faint">{noteOf(pod)}</span>
              </div>
              <Status health={healthOfPod(pod)} />
            </li>
          ))}
        {pods.length > LISTED_MAX && (
          <li class="faint">and {counted(pods.length - LISTED_MAX, "more pod")}</li>
        )}
      </ul>
    </Section>
  );
}

import { findCondition, keyOf, type Pod } from "@reddwarf/core";
import { useState } from "preact/hooks";
import { hasCode } from "../api/http";
import { counted, formatCount } from "../model/format";
import { Section } from "../parts/labels";
import { Awaited, Callout } from "../parts/notices";
import type { Explanation } from "../state/explain";
import { moment } from "../state/route";
import { once, read } from "../state/source";

const REFUSERS_MAX = 8;

/** An explanation lists the whole cluster, so it is worked out when the pod changes or the user asks. */
export function Why({ pod }: { pod: Pod }) {
  const [round, setRound] = useState(0);
  const at = moment.value;
  const explanation = read(
    ["why", pod.metadata.uid, pod.metadata.resourceVersion, at, round],
    once(async (stop) => (await import("../state/explain")).explain(pod, at, stop)),
  );
  const verdict = findCondition(pod.status.conditions, "PodScheduled")?.message;
  return (
    <Section title="Why it waits">
      {hasCode(explanation.error, 403) ? (
        <>
          <Callout tone="warn">{verdict ?? "The scheduler has not looked at it yet."}</Callout>
          <p class="faint">
            To see what each node has against it takes the right to list all that the scheduler reads.
          </p>
        </>
      ) : (
        <Awaited loaded={explanation}>{(value) => <Reasons {...value} />}</Awaited>
      )}
      {!at && !hasCode(explanation.error, 403) && (
        <button onClick={() => setRound(round + 1)}>Check again</button>
      )}
    </Section>
  );
}

function Reasons(explanation: Explanation) {
  const { holds, refusers, remedies } = explanation;
  const unshownCount = refusers.slice(REFUSERS_MAX).flat().length;
  return (
    <>
      <Callout tone="warn">{verdictOn(explanation)}</Callout>
      {holds.map(({ blocks, message }) => (
        <Callout tone={blocks ? "warn" : "idle"}>{message}</Callout>
      ))}
      {remedies.length > 0 && (
        <div class="remedies">
          <strong>It would fit after {remedies.length > 1 ? "any one of these" : "this"}</strong>
          <ul>
            {remedies.map(({ node, steps }) => (
              <li>
                On {node}: {steps.map(({ description }) => description).join(", and ")}
              </li>
            ))}
          </ul>
        </div>
      )}
      <ul class="rows">
        {refusers.slice(0, REFUSERS_MAX).map(([nearest, ...others]) => (
          <li>
            <div>
              <strong>{nearest?.name}</strong>
              {others.length > 0 && <span class="faint"> and {formatCount(others.length)} like it</span>}
              {nearest?.refusals.map(({ plugin, detail }) => (
                <p class="refusal">
                  {detail} <span class="faint">{plugin}</span>
                </p>
              ))}
            </div>
          </li>
        ))}
        {unshownCount > 0 && <li class="faint">and {counted(unshownCount, "more node")}</li>}
      </ul>
    </>
  );
}

function verdictOn({ outcome, node = "", victims = [], nodes }: Explanation): string {
  switch (outcome) {
    case "unschedulable":
      return nodes.length > 0 ? `It fits 0 of ${counted(nodes.length, "node")}.` : "The cluster has no node.";
    case "held":
      return `It is held. Otherwise it would go to ${node}.`;
    case "preempts":
      return `It would go to ${node}, once ${victims.map(keyOf).join(", ") || "the pods that are leaving"} have gone.`;
    default:
      return `Nothing stands in its way now: it would go to ${node}.`;
  }
}

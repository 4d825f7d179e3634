import {
  allContainers,
  brandOfPod,
  type Container,
  cpuAsZoneCap,
  memoryAsZoneCap,
  Nodes,
  type Pod,
  zoneCapsOf,
  zoneSwapOf,
} from "@reddwarf/core";
import { counted, formatBytes, formatCpu } from "../model/format";
import type { Amounts } from "../model/node";
import { healthOfContainer, healthOfPod, requestsOf, statusesOf } from "../model/pod";
import { Brands, Facts, Section, Status } from "../parts/labels";
import { linkToObject } from "../state/route";
import { readPodUsage } from "../state/usage";
import { Why } from "./why";

export function PodOverview({ pod }: { pod: Pod }) {
  const { metadata, spec, status } = pod;
  const health = healthOfPod(pod);
  const usage = status.phase === "Running" ? readPodUsage(metadata) : undefined;
  const { cpuMillis, memoryBytes } = zoneCapsOf(spec);
  const swapBytes = zoneSwapOf(spec);
  return (
    <>
      <Facts
        facts={{
          Status: <Status health={health} />,
          Because: status.message,
          Node: spec.nodeName && <a href={linkToObject(Nodes, { name: spec.nodeName })}>{spec.nodeName}</a>,
          Address: status.podIP,
          Requests: inWords(requestsOf(pod)),
          Uses: usage && inWords(usage),
        }}
      />
      {health.state === "waiting" && <Why pod={pod} />}
      <Section title="As a zone">
        <Facts
          facts={{
            Brand: <Brands brands={[brandOfPod(pod)]} />,
            "CPU cap": cpuMillis ? <code>ncpus={cpuAsZoneCap(cpuMillis)}</code> : "None",
            "Memory cap": memoryBytes ? <code>physical={memoryAsZoneCap(memoryBytes)}</code> : "None",
            "Swap cap": swapBytes && <code>swap={memoryAsZoneCap(swapBytes)}</code>,
          }}
        />
      </Section>
      <Section title="Containers">
        <ul class="rows">
          {allContainers(spec).map((container) => (
            <ContainerRow key={container.name} pod={pod} container={container} />
          ))}
        </ul>
      </Section>
    </>
  );
}

function ContainerRow({ pod, container: { name, image } }: { pod: Pod; container: Container }) {
  const status = statusesOf(pod).find((each) => each.name === name);
  const { state, lastState, restartCount } = status ?? {};
  const exitCode = (state?.terminated ?? lastState?.terminated)?.exitCode;
  const notes = [
    restartCount && counted(restartCount, "restart"),
    exitCode && `last exit code ${exitCode}`,
    (state?.waiting ?? state?.terminated)?.message,
  ].filter(Boolean);
  return (
    <li>
      <div>
        <strong>{name}</strong> <code>{image}</code>
        {notes.length > 0 && <small>{notes.join(" · ")}</small>}
      </div>
      <Status health={healthOfContainer(status)} />
    </li>
  );
}

function inWords({ cpuMillis, memoryBytes }: Amounts): string {
  return cpuMillis || memoryBytes
    ? `${formatCpu(cpuMillis)} of CPU, ${formatBytes(memoryBytes)} of memory`
    : "Nothing";
}

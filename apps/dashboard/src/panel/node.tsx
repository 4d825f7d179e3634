import { type Node, Pods } from "@reddwarf/core";
import { factsOf, healthOfNode, requestedBy } from "../model/node";
import { fieldsEqual } from "../model/selectors";
import { Brands, Facts, Status } from "../parts/labels";
import { describeLoad, MEASURES } from "../parts/meter";
import { useObjects } from "../state/objects";
import { readNodeUsage } from "../state/usage";
import { PodList } from "./pod-list";

export function NodeOverview({ node }: { node: Node }) {
  const { metadata, spec, status } = node;
  const pods = useObjects(Pods, { fieldSelector: fieldsEqual({ "spec.nodeName": metadata.name }) }).value;
  const { platform, brands, allocatable } = factsOf(node);
  const load = {
    capacity: allocatable,
    requested: pods && requestedBy(pods),
    used: readNodeUsage()?.get(metadata.name),
  };
  return (
    <>
      <Facts
        facts={{
          Status: <Status health={healthOfNode(node)} />,
          Brands: <Brands brands={brands} />,
          Platform: platform,
          Runtime: status.nodeInfo?.containerRuntimeVersion,
          Addresses: status.addresses?.map(({ address }) => address).join(", "),
          ...Object.fromEntries(MEASURES.map((measure) => [measure.label, describeLoad(measure, load)])),
          "Pods at most": allocatable.get("pods"),
          Taints: spec.taints?.map(({ key, value, effect }) => (
            <div>
              <code>{`${key}${value ? `=${value}` : ""}:${effect}`}</code>
            </div>
          )),
        }}
      />
      <PodList pods={pods ?? []} noteOf={({ metadata }) => metadata.namespace} />
    </>
  );
}

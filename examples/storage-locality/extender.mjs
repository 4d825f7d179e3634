// A scheduler extender that keeps pods next to their data. Usage: node extender.mjs REPLICAS.json [PORT [ADDRESS]]
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [replicasFile, port = 8099, address] = process.argv.slice(2);

/** For each of the pod's replicated claims, the nodes that hold it. A real one would ask its storage system. */
async function replicasOf({ metadata, spec }) {
  const replicas = JSON.parse(await readFile(replicasFile, "utf8"));
  return (spec.volumes ?? [])
    .filter((volume) => volume.persistentVolumeClaim)
    .map((volume) => replicas[`${metadata.namespace}/${volume.persistentVolumeClaim.claimName}`])
    .filter((nodes) => nodes !== undefined);
}

function filter(claims, nodes) {
  const holdsAll = (node) => claims.every((holders) => holders.includes(node));
  const refused = nodes.filter((node) => !holdsAll(node));
  return {
    NodeNames: nodes.filter(holdsAll),
    FailedAndUnresolvableNodes: Object.fromEntries(
      refused.map((node) => [node, "node(s) held no replica of the pod's volumes"]),
    ),
  };
}

/** The first holder of a claim has its primary replica. Scores go from 0 to 10. */
function prioritize(claims, nodes) {
  return nodes.map((node) => {
    const primaries = claims.filter(([primary]) => primary === node).length;
    return { Host: node, Score: primaries && Math.round((10 * primaries) / claims.length) };
  });
}

const VERBS = { "/filter": filter, "/prioritize": prioritize };

const server = createServer(async (request, response) => {
  const verb = request.method === "POST" && VERBS[request.url];
  if (!verb) return response.writeHead(404).end();
  try {
    const { Pod, NodeNames } = await json(request);
    response.end(JSON.stringify(verb(await replicasOf(Pod), NodeNames)));
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
});
server.listen(Number(port), address, () => console.log(`listening on port ${server.address().port}`));
process.on("SIGTERM", () => process.exit());

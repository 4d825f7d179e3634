// What the agent decides about a cluster. compare/other-cluster.test.ts runs it in a real one.
import { tmpdir } from "node:os";
import { StatusError } from "@reddwarf/core";
import { Command } from "@reddwarf/daemon";
import { agentFlags } from "../src/flags";
import { surveyCluster } from "../src/node/cluster";
import { describeNode } from "../src/node/description";
import { quiet } from "./test-node";

const failure = (code) => new StatusError(code, "Failure", "no");
const served = (name) => ({ resources: [{ name }] });
const ALL = ["list nodes", "watch nodes", "list endpointslices", "watch endpointslices"];

test.each([
  ["Reddwarf", [served("bindingbatches")], [], { isForeign: false, showsNetwork: true }],
  [
    "Reddwarf that is away at first",
    [failure(503), served("bindingbatches")],
    [],
    { isForeign: false, showsNetwork: true },
  ],
  ["Kubernetes", [failure(404)], [], { isForeign: true, showsNetwork: false }],
  ["Kubernetes with our CRDs", [served("schedulingclasses")], ALL, { isForeign: true, showsNetwork: true }],
  ["Kubernetes that grants a part", [failure(404)], ALL.slice(1), { isForeign: true, showsNetwork: false }],
])("surveys %s", async (_, discoveries, rights, cluster) => {
  const client = {
    transport: {
      async request() {
        const answer = discoveries.shift();
        if (answer instanceof Error) throw answer;
        return answer;
      },
    },
    async create(
      _,
      {
        spec: {
          resourceAttributes: { verb, resource },
        },
      },
    ) {
      return { status: { allowed: rights.includes(`${verb} ${resource}`) } };
    },
  };
  expect(await surveyCluster("a", { client, logger: quiet, signal: new AbortController().signal })).toEqual(
    cluster,
  );
});

test.each([
  [false, [], "reddwarf,lx", []],
  [true, [], undefined, ["reddwarf.io/agent"]],
  [true, ["--register-with-taints", "none"], undefined, []],
  [true, ["--register-with-taints", "own:NoExecute"], undefined, ["own"]],
])(
  "with isForeign %s and %j, the list of brands is %s and the taints are %j",
  async (isForeign, words, list, taintKeys) => {
    const command = agentFlags().reduce((each, option) => each.addOption(option), new Command());
    const { labels, taints } = await describeNode({
      ...command.parse(words, { from: "user" }).opts(),
      cluster: { isForeign },
      directory: tmpdir(),
      runtime: { name: "zones" },
      brands: ["reddwarf", "lx"],
      server: {},
    });
    expect(labels["reddwarf.io/zone-brands"]).toBe(list);
    expect(labels["brand.reddwarf.io/lx"]).toBe("true");
    expect(taints.map(({ key }) => key)).toEqual(taintKeys);
  },
);

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describeWith } from "@reddwarf/testing";
import { CONTROLLER_DIFFERENCES } from "../differences";
import { cronJobs, jobs } from "./batch";
import { endpoints } from "./services";
import { useTwins } from "./twins";
import { claims } from "./volumes";
import { daemonSets, deployments, replicators, statefulSets } from "./workloads";

describeWith(["kube-controller-manager", "kubectl"], "under both controllers", () => {
  const twins = useTwins();
  describe("a Deployment", () => deployments(twins));
  describe("a", () => replicators(twins));
  describe("a StatefulSet", () => statefulSets(twins));
  describe("a DaemonSet", () => daemonSets(twins));
  describe("a Job", () => jobs(twins));
  describe("a CronJob", () => cronJobs(twins));
  describe("a claim", () => claims(twins));
  describe("endpoints", () => endpoints(twins));
});

test("the manual lists exactly the declared differences", () => {
  const manual = readFileSync(join(__dirname, "../../docs/compatibility.md"), "utf8");
  const [section] = /^## Controllers$.*?^## /ms.exec(manual);
  expect(section.match(/^\|(?! Case | ---).*/gm)).toEqual(
    CONTROLLER_DIFFERENCES.map(({ row }) => `| ${row.join(" | ")} |`),
  );
});

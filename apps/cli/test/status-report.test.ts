import { reportOf } from "../src/status/report";

const replica = (fields) => ({ address: "b:6379", state: "online", lagSeconds: 1, ...fields });
const sentinels = (fields) => ({ replicaCount: 1, silent: [], ...fields });

test.each([
  [{ replicas: [replica()], sentinels: sentinels() }, []],
  [{ replicas: [] }, []],
  [{ replicas: [replica({ state: "wait_bgsave" })] }, [/b:6379 is not online/]],
  [{ replicas: [replica({ lagSeconds: 20 })] }, [/b:6379 has been silent for 20s/]],
  [
    { replicas: [], sentinels: sentinels({ silent: ["b:26379"] }) },
    [/0 of the 1 replicas/, /Sentinel b:26379/],
  ],
])("a store with %j has the problems %s", (store, problems) => {
  const status = { store: { reachable: true, ...store }, certificates: [] };
  const report = reportOf({ servers: [{ url: "https://a", status }], gaps: [] }, 0);
  expect(report.problems).toEqual(problems.map((pattern) => expect.stringMatching(pattern)));
});

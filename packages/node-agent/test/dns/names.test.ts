import { resolve } from "../../src/dns/resolve";
import {
  clusterResolver,
  hostsFile,
  parseResolver,
  resolverFile,
  wantsClusterDns,
} from "../../src/network/name-files";
import { ZONE } from "./zone";

/** `~` stands for the namespace's domain. */
function ask(type, name, zone = ZONE) {
  const { kind, reply, target } = resolve({ type, name: name.replace("~", "ns.svc.cluster.local") }, zone);
  if (kind !== "reply") return [kind, target].join(" ").trim();
  const { rcode, answers = [], authorities = [] } = reply;
  const text = ({ data }) => (data.target ? `${data.target}:${data.port}` : (data.mname ?? data));
  const verdict = { 0: authorities[0]?.type === "SOA" && "NODATA", 2: "SERVFAIL", 3: "NXDOMAIN" }[rcode];
  return [...answers.map(text), verdict].filter(Boolean).join(" ").replaceAll("ns.svc.cluster.local", "~");
}

test.each([
  ["A", "web.~", "10.96.0.7"],
  ["A", "WEB.Ns.SVC.Cluster.LOCAL", "10.96.0.7"],
  ["AAAA", "web.~", "NODATA"],
  ["A", "nothing.~", "NXDOMAIN"],
  ["A", "web.other.svc.cluster.local", "NXDOMAIN"],
  ["A", "web.~.svc.cluster.local", "NXDOMAIN"],
  ["A", "web.ns.cluster.local", "NXDOMAIN"],
  ["A", "~", "NODATA"],
  ["A", "web.svc.cluster.local", "NXDOMAIN"],
  ["A", "svc.cluster.local", "NODATA"],
  ["A", "db.~", "10.88.0.2 10.88.0.3"],
  ["A", "db-0.db.~", "10.88.0.2"],
  ["A", "10-88-0-3.db.~", "10.88.0.3"],
  ["A", "db-2.db.~", "NXDOMAIN"],
  ["A", "x.db-0.db.~", "NXDOMAIN"],
  ["A", "down.~", "NXDOMAIN"],
  ["A", "peer.portless.~", "10.88.0.9"],
  ["A", "10-88-3-4.ns.pod.cluster.local", "10.88.3.4"],
  ["A", "10-88-3-400.ns.pod.cluster.local", "NXDOMAIN"],
  ["SRV", "_http._tcp.web.~", "web.~:80"],
  ["SRV", "_quic._udp.web.~", "web.~:443"],
  ["SRV", "_http._udp.web.~", "NXDOMAIN"],
  ["SRV", "x._http._tcp.web.~", "NXDOMAIN"],
  ["SRV", "_tcp.web.~", "NODATA"],
  ["A", "_http._tcp.web.~", "NODATA"],
  ["SRV", "_sql._tcp.db.~", "db-0.db.~:5432 10-88-0-3.db.~:5432"],
  ["SRV", "web.~", "web.~:80 web.~:443"],
  ["SRV", "portless.~", "peer.portless.~:0"],
  ["PTR", "7.0.96.10.in-addr.arpa", "web.~"],
  ["PTR", "2.0.88.10.IN-ADDR.ARPA", "db-0.db.~"],
  ["PTR", "4.0.88.10.in-addr.arpa", "forward"],
  ["PTR", "None.in-addr.arpa", "forward"],
  ["A", "inner.~", "web.~ 10.96.0.7"],
  ["AAAA", "inner.~", "web.~ NODATA"],
  ["A", "dangling.~", "gone.~ NXDOMAIN"],
  ["A", "circle.~", "SERVFAIL"],
  ["A", "overlong.~", "SERVFAIL"],
  ["A", "outer.~", "follow www.example.test"],
  ["CNAME", "outer.~", "www.example.test"],
  ["SOA", "cluster.local", "ns.dns.cluster.local"],
  ["A", "ns.dns.cluster.local", "10.88.0.1"],
  ["TXT", "dns-version.cluster.local", "1.1.0"],
  ["A", "notcluster.local", "forward"],
])("%s %s is %s", (type, name, expected) => {
  expect(ask(type, name)).toBe(expected);
});

test("no name is denied before the caches are filled", () => {
  expect(ask("A", "nothing.~", { ...ZONE, isComplete: () => false })).toBe("SERVFAIL");
});

test.each([
  ["ClusterFirst", false, true],
  ["ClusterFirst", true, false],
  ["ClusterFirstWithHostNet", true, true],
  ["ClusterFirstWithHostNet", false, true],
  ["Default", false, false],
  ["None", false, false],
])("dnsPolicy %s with hostNetwork %s uses cluster DNS: %s", (dnsPolicy, hostNetwork, expected) => {
  expect(wantsClusterDns({ spec: { dnsPolicy, hostNetwork } })).toBe(expected);
});

test("resolv.conf searches the cluster, then the host's domains, then the pod's own", () => {
  const dnsConfig = { searches: ["own.test"], options: [{ name: "ndots", value: "2" }] };
  const pod = { metadata: { namespace: "ns" }, spec: { dnsConfig } };
  const host = parseResolver("nameserver 192.0.2.9\nsearch . a.test.\noptions rotate");
  expect(resolverFile(pod, clusterResolver(pod, { ...ZONE, nameservers: [ZONE.address] }, host))).toBe(
    "nameserver 10.88.0.1\nsearch ns.svc.cluster.local svc.cluster.local cluster.local a.test own.test\noptions ndots:2\n",
  );
});

test("/etc/hosts names a pod with a subdomain in full", () => {
  const pod = { metadata: { namespace: "ns", name: "db-0" }, spec: { subdomain: "db" } };
  const sandbox = { hostname: "db-0", network: { kind: "link", address: "10.88.0.2" } };
  expect(hostsFile(pod, sandbox, () => "", "k.test")).toContain("10.88.0.2\tdb-0.db.ns.svc.k.test db-0\n");
});

import { describeWith, until } from "../../src";
import { ILLUMOS } from "../../src/illumos/host";
import { sharedHost } from "./shared-host";

describeWith(ILLUMOS, "the simulator's network", () => {
  const shared = sharedHost({ ownNetwork: true });
  const { sh, answers } = shared;

  beforeAll(() =>
    sh(`dladm create-etherstub -t stub0; dladm create-vnic -t -l stub0 -m 2:8:20:a:4e:b8 gw0
      ipadm create-if -t gw0; ipadm create-addr -t -T static -a 10.88.0.1/24 gw0/v4
      svcadm enable -s network/ipfilter`),
  );

  test.each([
    ...["pod-1", "pod", "pod01", "1pod1", "pod4294967295"].map((name) => [
      `dladm create-etherstub ${name}`,
      "invalid link name",
    ]),
    [`dladm create-etherstub ${"a".repeat(31)}0`, "too long"],
    ["dladm create-etherstub stub0", "object already exists"],
    ["dladm create-vnic -l none0 pod0", "invalid link name 'none0'"],
    ["dladm create-vnic -l stub0 pod0", "temporary"],
    ["dladm delete-vnic stub0", "'stub0' is not a vnic"],
    ["dladm delete-vnic gw0", "link busy"],
    ["dladm delete-etherstub stub0", "link busy"],
    ["dladm show-vnic -p -o link pod9", "invalid vnic name 'pod9': object not found"],
    ["ipadm create-if -t gw0", "Interface already exists"],
    ["ipadm create-addr -t -T static -a 10.88.0.9/24 gw0/v4", "Address object already exists"],
    ["ipadm create-addr -t -T static -a 10.88.0.9/24 gw0/v_4", "Invalid argument"],
    ["ipadm create-addr -T static -a 10.88.0.9/24 gw0/b", "Persistent operation on temporary object"],
    [
      "echo 'rdr gw0 10.0.0.1/32 port 1 -> 10.0.0.2,10.0.0.3,10.0.0.4 port 1 tcp' | ipnat -f -",
      "syntax error",
    ],
  ])("%s fails", (script, message) => answers(script, 1, message));

  test.each([
    ["dladm show-vnic -p -o link,over,macaddress gw0", "gw0:stub0:2\\:8\\:20\\:a\\:4e\\:b8\n"],
    ["dladm show-vnic -p -o macaddress gw0", "2:8:20:a:4e:b8\n"],
    ["dladm show-vnic -p -o link stub0", ""],
    ["ipadm show-addr -p -o addrobj,state,addr gw0/v4", "gw0/v4:ok:10.88.0.1/24\n"],
  ])("%s", async (script, output) => expect(await sh(script)).toBe(output));

  test("ipnat renders rules anew, and exits 0 when it refuses one", async () => {
    const rule = "echo 'map e1000g0 10.88.0.0/24 -> 0/32' | ipnat";
    expect(await sh(`${rule} -f -; ipnat -l`)).toContain(
      "filters:\nmap e1000g0 10.88.0.0/24 -> 0.0.0.0/32\n\n",
    );
    await answers(`${rule} -f -`, 0, "ioctl(add/insert nat rule)");
    await answers(`${rule} -r -f -; ${rule} -r -f -`, 0, "ioctl(delete nat rule)");
    await answers("ipnat -f /none", 0, "fopen(");
    expect(await sh(`${rule} -f -; ipnat -C`)).toBe("1 entries flushed from NAT list\n");
  });

  test("route changes one route at a time, and netstat lists it with its mask", async () => {
    const route = (verb, gateway = "192.0.2.11") => `route -n ${verb} -net 10.88.1.0/24 ${gateway}`;
    expect(await sh(`${route("add")}; netstat -rnv -f inet`)).toMatch(
      /^10\.88\.1\.0 +255\.255\.255\.0 +192\.0\.2\.11 .* UG /m,
    );
    expect(await sh(`${route("add")} || echo $?`)).toContain("entry exists\n17");
    expect(await sh(`${route("add", "198.51.100.1")} || :`)).toContain("Network is unreachable");
    expect(await sh(`${route("delete")}; ${route("delete")} || echo $?`)).toContain("not in table\n3");
  });

  test("the global zone reaches a zone through the etherstub", async () => {
    await sh("dladm create-vnic -t -l stub0 web0");
    await shared.bootLx("web", "add net; set physical=web0; set allowed-address=10.88.0.7/24; end");
    await sh("zlogin -S web 'echo hello >/index.html; httpd -h /'");
    await until(async () =>
      expect(await sh("/usr/lib/simulator/busybox wget -qO- 10.88.0.7")).toBe("hello\n"),
    );
  });
});

import { describeWith } from "../../src";
import { ILLUMOS } from "../../src/illumos/host";
import { sharedHost } from "./shared-host";

describeWith(ILLUMOS, "the simulator's zonecfg", () => {
  const shared = sharedHost();
  const { sh, answers } = shared;
  const START = "create -t lx; set zonepath=/zones/z\n";
  const attr = (name, value) => `add attr; set name="${name}"; set type=string; set value="${value}"; end`;
  const fromFile = (name, script) =>
    shared.host.run(["sh", "-c", `cat >/var/script; zonecfg -z ${name} -f /var/script`], { stdin: script });

  test.each(["-web", "a/b", "SUNWweb", "a".repeat(64)])("refuses the name %s", (name) =>
    answers(`zonecfg -z '${name}' create`, 2),
  );

  test.each([
    ["add capped-cpu; set ncpus=0.009; end", "ncpus property is out of range."],
    ["add capped-cpu; set ncpus=1; end; add capped-cpu", "already exists"],
    ["add capped-memory; set swap=49M; end", "It must be at least 50M."],
    ["add capped-memory; set physical=256Mi; end", "scale suffix"],
    ["add capped-memory; end", "One or more"],
    ["set max-lwps=99", "max-lwps property is out of range."],
    ["set cpu-shares=65536", "out of range"],
    ["set cpu-shares=2; add dedicated-cpu; set ncpus=1; end", "incompatible"],
    ["set brand=none", "unknown brand"],
    ["set ip-type=shared", "exclusive IP"],
    ["add net; set physical=pod-0; end", "invalid link name"],
    ["add net; set physical=pod0; set address=10.0.0.1; end", "address cannot be specified"],
    ["add net; set physical=pod0; set defrouter=10.0.0.1; end", "requires allowed-address"],
    ["add fs; set dir=data", "not an absolute path"],
    ["add fs; set dir=/data; set type=lofs; end", "special not specified"],
    ["add attr; set name=default", "syntax error on line 2 at 'default'"],
    ["set bootargs=a b", "syntax error on line 2 at 'b'"],
    [attr("a_b", "x"), "alpha-numeric"],
    [attr("zone-owner", "x"), "reserved"],
    [attr("a", ""), "value not specified"],
    [attr("a", "é".repeat(128)), "invalid attr value for type=string"],
    [attr("a", 'say \\"hi\\"'), "syntax error"],
  ])("refuses %s", async (script, message) => {
    const finished = await fromFile("refused", `${START.replace("create", "create -F")}${script}\n`);
    expect(finished).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });

  test("keeps quoted text as it is, skips comments, and drops a last line that has no end", async () => {
    const options = "add fs; set dir=/d; set special=/d; set type=lofs; add options [ro,nodevices]; end";
    const script = `${START}# it's "a comment"; set max-lwps=1\n${attr("a", "x; \\ $(y)")}\n${options}\nset max-lwps=200`;
    expect((await fromFile("text", script)).code).toBe(0);
    expect(await sh("zonecfg -z text info attr name=a")).toBe(
      'attr:\n\tname: a\n\ttype: string\n\tvalue: "x; \\ $(y)"\n',
    );
    expect(await sh("zonecfg -z text info attr name=b")).toBe("No such attr resource.\n");
    expect(shared.host.configOf("text").resources[1].options).toEqual(["ro", "nodevices"]);
    expect(shared.host.configOf("text").properties["max-lwps"]).toBeUndefined();
  });

  test("saves what came before an error, and from stdin what came after it too", async () => {
    const script = `${START}set max-lwps=1\nset cpu-shares=5\n`;
    expect((await fromFile("file", script)).stderr).toContain("On line 2 of /var/script:");
    expect((await shared.host.run(["zonecfg", "-z", "stdin", "-f", "-"], { stdin: script })).code).toBe(1);
    expect(shared.host.configOf("file").properties["cpu-shares"]).toBeUndefined();
    expect(shared.host.configOf("stdin").properties["cpu-shares"]).toBe("5");
  });

  test("saves nothing while a resource is open", async () => {
    expect((await fromFile("open", `${START}add net\n`)).code).toBe(1);
    await answers("zonecfg -z open delete -F", 1, "open: No such zone configured");
  });

  test("guards a zone by its state", async () => {
    await shared.configure("guarded", "lx");
    await answers("zonecfg -z guarded create -b", 1, "Zone exists");
    await answers("zonecfg -z guarded delete", 1, "-F not specified");
    await sh("zoneadm -z guarded install -s rpool/image@base");
    await answers("zonecfg -z guarded 'create -b; set zonepath=/other; set max-lwps=300'", 0, "not allowed");
    expect(shared.host.configOf("guarded").properties).toMatchObject({
      zonepath: "/zones/guarded",
      "max-lwps": "300",
    });
    await answers("zoneadm -z guarded boot; zonecfg -z guarded delete -F", 1, "Zone state is invalid");
    await sh("zoneadm -z guarded halt; zonecfg -z guarded delete -F; test -d /zones/guarded/root");
  });
});

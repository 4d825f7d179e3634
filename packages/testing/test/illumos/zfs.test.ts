import { describeWith } from "../../src";
import { ILLUMOS } from "../../src/illumos/host";
import { sharedHost } from "./shared-host";

describeWith(ILLUMOS, "the simulator's zfs", () => {
  const { sh, answers } = sharedHost();

  test.each([
    ["zfs create rpool/no/parent", "parent does not exist"],
    ["zfs create rpool/image", "dataset already exists"],
    ["zfs create rpool/a+b", "invalid"],
    ["zfs create rpool/end/", "invalid"],
    [`zfs create rpool/${"a".repeat(250)}`, "too long"],
    ["zfs create -V 1000 rpool/odd", "multiple of volume block size"],
    ["mkdir -p /rpool/full/x; zfs create rpool/full", "directory is not empty"],
    ["zfs clone rpool/image rpool/copy", "not applicable"],
    ["zfs destroy rpool/image", "filesystem has children"],
    ["zfs set quota=1K rpool/image", "less than current used"],
    ["zfs list -Ho name rpool/none", "cannot open 'rpool/none': dataset does not exist"],
    ["zfs create rpool/used; cd /rpool/used; zfs destroy rpool/used", "busy"],
  ])("%s fails", (script, message) => answers(script, 1, message));

  test("create -p gives properties to a new dataset alone", async () => {
    await sh(
      "zfs create -p -o my:mark=1 rpool/a/b; zfs create -p -o my:mark=2 rpool/a/b; zfs create rpool/a/b/c",
    );
    expect(await sh("zfs get -Hr -o value,source my:mark rpool/a")).toBe(
      "-\t-\n1\tlocal\n1\tinherited from rpool/a/b\n",
    );
  });

  test("a clone has its snapshot's files, and keeps that alive", async () => {
    await sh("zfs create rpool/s; echo old >/rpool/s/f; zfs snapshot rpool/s@1; echo new >/rpool/s/f");
    expect(await sh("zfs clone rpool/s@1 rpool/c; cat /rpool/c/f")).toBe("old\n");
    await answers("zfs destroy rpool/s@1", 1, "snapshot has dependent clones");
    await answers("zfs destroy -r rpool/s", 1, "filesystem has dependent clones");
    expect(await sh("zfs destroy -d rpool/s@1; zfs list -Hro name -t all rpool/s")).toBe(
      "rpool/s\nrpool/s@1\n",
    );
    expect(await sh("zfs list -Hro name rpool/s")).toBe("rpool/s\n");
    await sh("zfs destroy rpool/c; zfs destroy rpool/s; test ! -e /rpool/s");
  });

  test("files follow a new name or mount point", async () => {
    await sh("zfs create -p rpool/m/n; touch /rpool/m/n/f; zfs rename rpool/m rpool/o; test -f /rpool/o/n/f");
    await sh("zfs set mountpoint=/moved rpool/o; test -f /moved/n/f; test ! -e /rpool/o");
  });

  test("a quota holds", async () => {
    await answers("zfs create -o refquota=1M rpool/q; head -c 2000000 /dev/zero >/rpool/q/f", 1, "No space");
    expect(await sh("zfs list -Hp -o used,available,refquota rpool/q")).toBe("1048576\t0\t1048576\n");
  });
});

// The runtime contract has to run inside the simulated host, and `reddwarf doctor --self-test` takes it there.
import { built, describeWith, findProgram, freePort } from "@reddwarf/testing";
import { ILLUMOS, IllumosHost } from "@reddwarf/testing/illumos";
import { checksFor } from "../../src/doctor/contract/checks";

const features = ["processes", "limits", "users", "isolation", "network"];

describeWith([...ILLUMOS, "python3", "script"], "the zones runtime", () => {
  test.concurrent.each(["reddwarf", "lx", "sparse"])(
    "keeps the contract with the brand %s, and leaves nothing",
    async (brand) => {
      const host = await IllumosHost.start();
      const reddwarf = (...args) => host.run([...built("cli"), ...args]);
      try {
        const installed = await reddwarf("brand", "install", brand, "--busybox", findProgram("busybox"));
        expect(installed).toMatchObject({ code: 0, stderr: "" });
        const { stdout, stderr } = await reddwarf(
          ...["doctor", "--self-test", "--runtime", "zones", "--supported-brands", brand],
          ...["--data-dir", "/var/it's a: $(path)", "--port", String(await freePort())],
        );
        const failed = checksFor({ name: "zones", features }).filter(
          ({ title }) =>
            !stdout.split("\n").some((line) => /^\s*ok\b/.test(line) && line.endsWith(`(${brand}) ${title}`)),
        );
        if (failed.length > 0) throw new Error(stdout + stderr);
        expect(host.inventory().filter((thing) => thing.includes("rw-"))).toEqual([]);
      } finally {
        await host.stop();
      }
    },
    240_000,
  );
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildImage, buildIndex, busyboxImage, describeWith, run, TestRegistry } from "@reddwarf/testing";
import { credentialsFromSecret } from "../../src/images";
import { contentsOf, flattened, imageOf, never, openStore } from "./fixtures";

describeWith(["docker-registry", "busybox"], "pulling from a real registry", () => {
  let open, closed;
  beforeAll(async () => {
    [open, closed] = await Promise.all([TestRegistry.start(), TestRegistry.start({ login: true })]);
  });
  afterAll(() => Promise.all([open.stop(), closed.stop()]));

  test("gives an image's facts, and files that run", async () => {
    const config = {
      Entrypoint: ["sh", "-c"],
      Cmd: ["id"],
      User: "nobody",
      WorkingDir: "/w",
      StopSignal: "SIGINT",
    };
    const built = await busyboxImage({ config, files: [{ name: "etc/motd", content: "hello" }] });
    const { store } = await openStore();
    const image = await store.ensure(await open.push("team/tool:1", built), {}, never);
    expect(image).toMatchObject({
      id: built.blobs[0].digest,
      repoDigest: `${open.host}/team/tool@${built.manifest.digest}`,
      ...built.platform,
      config: {
        entrypoint: ["sh", "-c"],
        cmd: ["id"],
        env: ["PATH=/bin"],
        user: "nobody",
        workingDir: "/w",
        stopSignal: "SIGINT",
      },
    });
    const root = await flattened(store, image);
    expect((await run([join(root, "bin/cat"), join(root, "etc/motd")])).stdout).toBe("hello");
    expect(image.sizeBytes).toBeGreaterThan(readFileSync(join(root, "bin/busybox")).length);
    expect((await store.list())[0].names).toEqual([image.repoDigest, `${open.host}/team/tool:1`]);
  });

  test("follows the pull policy when a tag moves", async () => {
    const { store } = await openStore();
    const name = await open.push("moving:1", await imageOf(["old"]));
    await expect(store.ensure(name, { policy: "Never" }, never)).rejects.toMatchObject({
      reason: "ErrImageNeverPull",
    });
    const old = await store.ensure(name, {}, never);
    await open.push("moving:1", await imageOf(["new"]));

    const onPull = jest.fn();
    expect(await store.ensure(name, { policy: "IfNotPresent", onPull }, never)).toEqual(old);
    expect(onPull).not.toHaveBeenCalled();
    const fresh = await store.ensure(name, { policy: "Always", onPull }, never);
    expect(onPull).toHaveBeenCalledTimes(1);
    expect(fresh.id).not.toBe(old.id);
    expect(await store.ensure(name, { policy: "Never" }, never)).toEqual(fresh);
    expect(await store.ensure(old.repoDigest, { policy: "Never" }, never)).toEqual(old);
  });

  test("takes the first wanted platform that an index has", async () => {
    const [illumos, linux, arm] = [
      ["illumos", "amd64"],
      ["linux", "amd64"],
      ["linux", "arm64"],
    ].map(([os, architecture]) => ({ os, architecture }));
    const name = await open.push(
      "multi:1",
      buildIndex([arm, linux, illumos].map((one) => buildImage([], one))),
    );
    const { store } = await openStore({ platforms: [illumos, linux] });
    expect(await store.ensure(name, {}, never)).toMatchObject(illumos);
    expect(await store.ensure(name, { platforms: [{ ...arm, variant: "v8" }] }, never)).toMatchObject(arm);
    await expect(
      store.ensure(name, { platforms: [{ os: "plan9", architecture: "386" }] }, never),
    ).rejects.toThrow('no image for plan9/386, only for "linux/arm64, linux/amd64, illumos/amd64"');
  });

  test("logs in with the pull Secret that works", async () => {
    const name = await closed.push("private:1", await imageOf(["secret"]));
    const { store, dataDir } = await openStore();
    const wrong = { scope: `${closed.host}/private`, username: "tester", password: "wrong" };
    await expect(store.ensure(name, {}, never)).rejects.toThrow(/401 Unauthorized.*needs a login/);
    await expect(store.ensure(name, { credentials: [wrong] }, never)).rejects.toThrow(
      "the login was refused",
    );
    expect(contentsOf(dataDir)).toEqual([]);

    const credentials = [wrong, ...credentialsFromSecret(closed.pullSecret("login"))];
    expect((await store.ensure(name, { credentials }, never)).layers).toHaveLength(1);
    await expect(store.ensure(name, { policy: "Always" }, never)).rejects.toThrow("needs a login");
  });

  test("says that a tag does not exist", async () => {
    const { store } = await openStore();
    await expect(store.ensure(`${open.host}/absent:1`, {}, never)).rejects.toMatchObject({
      reason: "ErrImagePull",
      message: `cannot pull ${open.host}/absent:1: ${open.host} answers 404 Not Found, "manifest unknown"`,
    });
  });
});

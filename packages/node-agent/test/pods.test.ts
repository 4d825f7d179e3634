import { findCondition, isPodReady, Pods, Secrets } from "@reddwarf/core";
import { busyboxImage, describeWith, TestRegistry } from "@reddwarf/testing";
import { IDLE, mainOf, RUNC, shell, TestNode } from "./test-node";

const often = { periodSeconds: 1, timeoutSeconds: 20 };

describeWith([...RUNC, "/usr/bin/busybox", "docker-registry", "kubectl"], "pods under runc", () => {
  let node, registry, image;

  beforeAll(async () => {
    [node, registry] = await Promise.all([
      TestNode.start(["--runtime", "runc"]),
      TestRegistry.start({ login: true }),
    ]);
    const config = {
      Entrypoint: ["sh", "-c"],
      Cmd: ['echo "$(id -un) in $PWD: $FROM_IMAGE $BOTH"'],
      Env: ["PATH=/bin", "FROM_IMAGE=a=b", "BOTH=image"],
      User: "nobody",
      WorkingDir: "/tmp",
    };
    image = await registry.push("app:1", await busyboxImage({ config }));
    const secret = registry.pullSecret("login");
    await node.client.create(Secrets, { ...secret, metadata: { namespace: "default", name: "login" } });
  });
  afterAll(() => Promise.all([node.stop(), registry.stop()]));

  test.concurrent("the example runs, prints, and ends on its stop signal", async () => {
    const manifest = await node.cluster.kubectl([
      "create",
      "-f",
      "examples/hello.yaml",
      "--dry-run=client",
      "-ojson",
    ]);
    await node.run("hello", JSON.parse(manifest).spec);
    const follower = node.cluster.spawn(node.cluster.kubectlCommand("logs", "-f", "hello"));
    await follower.printed(/Hello from hello/);
    await node.cluster.kubectl(["delete", "pod", "hello"]);
    expect(await follower.finished).toMatchObject({ code: 0, stdout: "Hello from hello\nGoodbye\n" });
  });

  test.concurrent("a container that passes its memory limit is OOMKilled", async () => {
    const resources = { limits: { memory: "16Mi" } };
    const pod = await node.complete("greedy", { containers: [shell("exec tail /dev/zero", { resources })] });
    expect(pod.status.phase).toBe("Failed");
    expect(mainOf(pod).state.terminated).toMatchObject({ exitCode: 137, reason: "OOMKilled" });
  });

  test.concurrent("a container that keeps exiting backs off, and its last log can be read", async () => {
    await node.create("crash", { containers: [shell("echo oh no; echo why >/dev/termination-log; exit 3")] });
    const pod = await node.until("crash", (pod) => mainOf(pod)?.state.waiting?.reason === "CrashLoopBackOff");
    expect(pod.status.phase).toBe("Running");
    expect(mainOf(pod).restartCount).toBeGreaterThan(0);
    expect(mainOf(pod).lastState.terminated).toMatchObject({
      exitCode: 3,
      reason: "Error",
      message: "why\n",
    });
    expect(await node.logs("crash", "previous=true")).toBe("oh no\n");
    await node.event("crash", /BackOff: Back-off 10s restarting failed container main/);
  });

  test.concurrent("the log stands in for a termination message", async () => {
    const container = shell("echo broken; exit 1", { terminationMessagePolicy: "FallbackToLogsOnError" });
    expect(
      mainOf(await node.complete("fallback", { containers: [container] })).state.terminated.message,
    ).toBe("broken\n");
  });

  test.concurrent("init containers and sidecars start in order, and sidecars end with the pod", async () => {
    const note = (word) => `echo ${word} >>/dev/shm/order`;
    const startupProbe = {
      exec: { command: ["grep", "sidecar", "/dev/shm/order"] },
      failureThreshold: 60,
      ...often,
    };
    const pod = await node.complete("order", {
      initContainers: [
        shell(note("first"), { name: "first" }),
        shell(IDLE.replace(";", `; sleep 0.3; ${note("sidecar")};`), {
          name: "sidecar",
          restartPolicy: "Always",
          startupProbe,
        }),
        shell(note("second"), { name: "second" }),
      ],
      containers: [shell("cat /dev/shm/order")],
    });
    expect(await node.logs("order")).toBe("first\nsidecar\nsecond\n");
    expect(pod.status.phase).toBe("Succeeded");
    expect(pod.status.initContainerStatuses.map(({ state }) => state.terminated.exitCode)).toEqual([0, 0, 0]);
  });

  test.concurrent("HTTP and TCP probes decide readiness", async () => {
    const ports = [{ name: "web", containerPort: 8080 }];
    await node.run("web", {
      terminationGracePeriodSeconds: 0,
      containers: [
        shell("echo ok >/tmp/up; exec busybox httpd -f -p 8080 -h /tmp", {
          ports,
          readinessProbe: { httpGet: { port: "web", path: "/up" }, ...often },
        }),
        shell(IDLE, { name: "tcp", readinessProbe: { tcpSocket: { port: 8080 }, ...often } }),
      ],
    });
    await node.delete("web");
    await node.create("unready", {
      containers: [
        shell("exec busybox httpd -f -p 80 -h /tmp", {
          readinessProbe: { httpGet: { port: 80, path: "/none" }, ...often },
        }),
      ],
    });
    await node.event("unready", /Unhealthy: Readiness probe failed: .* 404/);
    expect(findCondition((await node.find("unready")).status.conditions, "Ready").reason).toBe(
      "ContainersNotReady",
    );
    await node.delete("unready", { gracePeriodSeconds: 0 });
  });

  test.concurrent("a failed liveness probe restarts the container", async () => {
    const livenessProbe = {
      exec: { command: ["test", "-e", "/dev/shm/again"] },
      failureThreshold: 1,
      ...often,
    };
    const lifecycle = { preStop: { exec: { command: ["touch", "/dev/shm/again"] } } };
    const spec = { restartPolicy: "OnFailure", terminationGracePeriodSeconds: 20 };
    await node.create("sick", { ...spec, containers: [shell(IDLE, { livenessProbe, lifecycle })] });
    await node.until("sick", (pod) => mainOf(pod)?.restartCount === 1 && isPodReady(pod));
    await node.event("sick", /Killing: Container main failed liveness probe/);
    await node.delete("sick");
  });

  test.concurrent(
    "hooks run, and a container that ignores its signal is killed after the grace period",
    async () => {
      const say = (word) => ({ exec: { command: ["sh", "-c", `echo ${word} >>/dev/termination-log`] } });
      const container = shell("exec sleep 1000", {
        lifecycle: { postStart: say("post"), preStop: say("pre") },
      });
      await node.create("stubborn", { containers: [container] }, { finalizers: ["example.com/keep"] });
      await node.until("stubborn", isPodReady);
      await node.delete("stubborn", { gracePeriodSeconds: 4 });
      const pod = await node.until("stubborn", ({ metadata }) => metadata.deletionGracePeriodSeconds === 0);
      expect(pod.status.phase).toBe("Failed");
      expect(mainOf(pod).state.terminated).toMatchObject({ exitCode: 137, message: "post\npre\n" });
    },
  );

  test.concurrent("a failed postStart hook ends the container", async () => {
    const lifecycle = { postStart: { exec: { command: ["sh", "-c", "echo no good; exit 1"] } } };
    const spec = { terminationGracePeriodSeconds: 1, containers: [shell("exec sleep 1000", { lifecycle })] };
    expect((await node.complete("hook", spec)).status.phase).toBe("Failed");
    await node.event("hook", /FailedPostStartHook: .*no good/);
  });

  test.concurrent("a pod fails at its deadline", async () => {
    const spec = { activeDeadlineSeconds: 1, terminationGracePeriodSeconds: 1, restartPolicy: "Always" };
    const { status } = await node.complete("late", { ...spec, containers: [shell(IDLE)] });
    expect(status).toMatchObject({ phase: "Failed", reason: "DeadlineExceeded" });
  });

  test.concurrent(
    "an image from a registry with a login brings its entrypoint, user, directory and variables",
    async () => {
      const env = [
        { name: "A", value: "pod" },
        { name: "BOTH", value: "$(A)" },
      ];
      const pod = await node.complete("image", {
        imagePullSecrets: [{ name: "absent" }, { name: "login" }],
        containers: [{ name: "main", image, env, securityContext: { runAsNonRoot: true } }],
      });
      expect(await node.logs("image")).toBe("nobody in /tmp: a=b pod\n");
      expect(mainOf(pod).imageID).toMatch(/\/app@sha256:/);
      await node.event("image", /Pulled: Successfully pulled/);
      await node.event("image", /FailedToRetrieveImagePullSecret: .*"absent"/);
    },
  );

  test.concurrent("a failed pull backs off, and a corrected image is tried at once", async () => {
    const { metadata } = await node.create("typo", {
      containers: [shell(IDLE, { image: `${registry.host}/none:1` })],
    });
    await node.until("typo", (pod) => mainOf(pod)?.state.waiting.reason === "ImagePullBackOff");
    expect((await node.logs("typo")).message).toMatch(/is waiting to start: (ImagePullBackOff|ErrImagePull)/);
    const patch = { spec: { containers: [{ name: "main", image: "reddwarf.io/host" }] } };
    await node.client.patch(Pods, metadata, patch, { type: "strategic" });
    await node.until("typo", isPodReady);
  });

  test.concurrent("runAsNonRoot keeps a container that would be root waiting", async () => {
    await node.create("root", { securityContext: { runAsNonRoot: true }, containers: [shell(IDLE)] });
    await node.until("root", (pod) => mainOf(pod)?.state.waiting?.reason === "CreateContainerConfigError");
    await node.delete("root");
    await node.gone("root");
  });

  test.concurrent("a pod with a service account's volume runs", async () => {
    const token = { serviceAccountToken: { path: "token" } };
    const volumeMounts = [{ name: "kube-api-access-abcde", mountPath: "/var/run/secrets/x" }];
    const volumes = [{ name: "kube-api-access-abcde", projected: { sources: [token] } }];
    await node.cluster.request("POST", "/api/v1/namespaces/default/serviceaccounts", {
      body: { metadata: { name: "own" } },
    });
    const pod = await node.complete("token", {
      serviceAccountName: "own",
      volumes,
      containers: [shell("true", { volumeMounts })],
    });
    expect(pod.status.phase).toBe("Succeeded");
  });
});

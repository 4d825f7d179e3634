import { fileURLToPath } from "node:url";

const APP = fileURLToPath(new URL("talker.cjs", import.meta.url));

/** The spec of a pod that runs `talker.cjs serve`. */
export function appSpec(spec = {}, ports = []) {
  const files = { node: process.execPath, app: APP };
  return {
    volumes: Object.entries(files).map(([name, path]) => ({ name, hostPath: { path } })),
    containers: [
      {
        name: "app",
        image: "reddwarf.io/host",
        command: ["/opt/node", "/opt/app", "serve"],
        volumeMounts: Object.keys(files).map((name) => ({ name, mountPath: `/opt/${name}`, readOnly: true })),
        ports: [
          { name: "web", containerPort: 8080 },
          { name: "datagrams", containerPort: 8080, protocol: "UDP" },
          ...ports,
        ],
        readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
      },
    ],
    ...spec,
  };
}

export const appCommand = (mode, question) => [process.execPath, APP, mode, JSON.stringify(question)];

/** Resolves with answers such as `web-1 10.88.0.2`: who answered, and whom it saw. */
export async function ask(host, url, options = {}) {
  return JSON.parse(await host.run(appCommand("ask", { url, ...options })));
}

/** Has the pod at `podIP` ask. */
export async function askFromPod(host, podIP, url, options = {}) {
  const question = encodeURIComponent(JSON.stringify({ url, ...options }));
  const [answer] = await ask(host, `http://${podIP}:8080/?ask=${question}`);
  return JSON.parse(answer);
}

export const distinct = (answers) => [...new Set(answers)].sort();
export const answerers = (answers) => distinct(answers.map((answer) => answer.split(" ")[0]));

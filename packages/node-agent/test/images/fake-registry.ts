import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { listen } from "@reddwarf/daemon";
import { partsOf } from "@reddwarf/testing";

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

/**
 * Serves one image under any name, on loopback, with the faults that a real registry can't be made to show.
 * `intercept` sees each request first, and calls `serve` to have it answered properly.
 */
export async function fakeRegistry(image, intercept = ({ serve }) => serve(), tls = undefined) {
  const requests = [];
  const server = (tls ? https : http).createServer({ ...tls }, async (request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const isTag = /\/manifests\/[^:]+$/.test(url.pathname);
    const part = isTag ? image.manifest : partsOf(image).find(({ digest }) => url.pathname.endsWith(digest));
    const seen = { url, part, method: request.method, headers: request.headers, body: await text(request) };
    requests.push(seen);
    const serve = () => {
      if (!part) return response.writeHead(404).end();
      const start = Number(/^bytes=(\d+)-$/.exec(request.headers.range)?.[1] ?? 0);
      response
        .writeHead(start ? 206 : 200, { "docker-content-digest": part.digest })
        .end(part.bytes.subarray(start));
    };
    intercept({ ...seen, response, serve, isLayer: part?.diffId !== undefined });
  });
  servers.push(server);
  const host = `127.0.0.1:${await listen(server, "127.0.0.1", 0)}`;
  const timesAsked = (part) => requests.filter((request) => request.part === part).length;
  return { host, name: `${host}/app:1`, requests, timesAsked };
}

/** Holds back the layers until `open` is called. */
export async function gatedRegistry(image) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const registry = await fakeRegistry(image, ({ isLayer, serve }) =>
    isLayer ? opened.then(serve) : serve(),
  );
  return { ...registry, open };
}

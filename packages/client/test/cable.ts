import { connect, createServer } from "node:net";

/** A TCP relay to a local port or Unix socket, which a test can pull out and plug in again. */
export async function cableTo(port) {
  const sockets = new Set();
  const cable = {
    isPlugged: true,
    connections: 0,
    open: 0,
    pull() {
      cable.isPlugged = false;
      for (const socket of sockets) socket.destroy();
    },
    plug: () => (cable.isPlugged = true),
    close() {
      cable.pull();
      server.close();
    },
  };
  const server = createServer((near) => {
    cable.connections++;
    if (!cable.isPlugged) return near.destroy();
    cable.open++;
    near.on("close", () => cable.open--);
    const far = typeof port === "string" ? connect(port) : connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from
        .on("error", () => undefined)
        .on("close", () => to.destroy())
        .pipe(to);
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return Object.assign(cable, { url: `https://127.0.0.1:${server.address().port}` });
}

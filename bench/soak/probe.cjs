// Loaded into each daemon. On SIGUSR2 it prints what is resident, and what is still alive after a collection.
process.on("SIGUSR2", () => {
  const resident = process.memoryUsage.rss();
  // The second frees the buffers whose owners the first has collected.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  process.stdout.write(`memory ${resident} ${heapUsed + external}\n`);
});

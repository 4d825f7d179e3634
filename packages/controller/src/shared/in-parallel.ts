const WIDTH = 32;

/**
 * Works on several items at once, but on the first alone: what refuses it is likely to refuse them all.
 * A failure starts no more work, and is thrown once the work in flight has ended.
 */
export async function inParallel<T>(
  items: readonly T[],
  work: (item: T) => Promise<unknown>,
  width = WIDTH,
): Promise<void> {
  const failures: unknown[] = [];
  const workThrough = async (queue: Iterable<T>) => {
    for (const item of queue) {
      if (failures.length > 0) return;
      await work(item).catch((error: unknown) => failures.push(error));
    }
  };
  await workThrough(items.slice(0, 1));
  const rest = items.slice(1).values();
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, () => workThrough(rest)));
  if (failures.length > 0) throw failures[0];
}

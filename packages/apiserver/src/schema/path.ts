/** The keys and indexes that lead to a value. */
export type Path = (string | number)[];

/** `spec.containers[0].name` */
export function printPath(path: Readonly<Path>): string {
  return path
    .map((step, index) => (typeof step === "number" ? `[${step}]` : index > 0 ? `.${step}` : step))
    .join("");
}

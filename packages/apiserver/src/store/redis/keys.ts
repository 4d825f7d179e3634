/** One cluster's keys in Redis. docs/architecture.md says what each holds. */
export function keysOf(prefix: string) {
  const key = (name: string) => `{${prefix}}:${name}`;
  return {
    meta: key("meta"),
    objects: key("objects"),
    log: key("log"),
    claims: key("claims"),
    historyHeaders: key("history:headers"),
    historyBodies: key("history:bodies"),
    historyMarks: key("history:marks"),
    barrier: key("barrier"),
    receipt: (writer: string) => key(`receipt:${writer}`),
    handover: (keyId: string) => key(`handover:${keyId}`),
    restoring: (name: string) => key(`restoring:${name}`),
  };
}

export type Keys = ReturnType<typeof keysOf>;

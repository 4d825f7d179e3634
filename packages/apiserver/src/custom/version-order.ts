const STAGES = [undefined, "beta", "alpha"];

/** Sorts the version that clients should prefer first: v2, v1, v2beta1, v1beta2, v1alpha1, then any other names. */
export function compareVersions(left: string, right: string): number {
  const [a, b] = [rankOf(left), rankOf(right)];
  return (
    a.stage - b.stage || b.major - a.major || b.minor - a.minor || (left < right ? -1 : Number(left > right))
  );
}

function rankOf(version: string): { stage: number; major: number; minor: number } {
  const [isUsual, major = 0, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  return {
    stage: isUsual ? STAGES.indexOf(stage) : STAGES.length,
    major: Number(major),
    minor: Number(minor),
  };
}

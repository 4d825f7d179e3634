import type { Rollout } from "../model/workload";

export function Progress({ rollout: { progress, share, tone } }: { rollout: Rollout }) {
  return (
    <span class="progress">
      {progress}
      {share !== undefined && (
        <span class="bar" aria-hidden="true">
          <span class={tone} style={{ width: `${100 * share}%` }} />
        </span>
      )}
    </span>
  );
}

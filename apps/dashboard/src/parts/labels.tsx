import type { ComponentChildren } from "preact";
import { formatMoment, formatSpan } from "../model/format";
import type { Health } from "../model/health";
import { shownMs } from "../state/clock";

export function Status({ health: { tone, label } }: { health: Health }) {
  return <span class={`status ${tone}`}>{label}</span>;
}

/** Undefined is a node that names no brands. */
export function Brands({ brands = ["any brand"] }: { brands?: readonly string[] }) {
  return (
    <span class="chips" role="group" aria-label="Brands">
      {brands.map((brand) => (
        <span key={brand} class="chip" data-brand={brand}>
          {brand}
        </span>
      ))}
    </span>
  );
}

export function Age({ since, suffix }: { since: string; suffix?: string }) {
  return (
    <time dateTime={since} title={formatMoment(since)}>
      {formatSpan(shownMs.value - Date.parse(since))}
      {suffix}
    </time>
  );
}

/** Those without a value are left out. */
export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }) {
  const known = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

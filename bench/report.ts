export interface Figure {
  measure: string;
  value: number;
  unit: string;
  target?: string;
  met?: boolean;
}

export interface Run {
  /** Smaller sizes and shorter times, to try the benchmark itself. */
  quick: boolean;
  progress(step: string): void;
  record(measure: string, value: number, unit: string, target?: Target): void;
}

export type Target = { atLeast: number } | { atMost: number };

export function figureOf(measure: string, value: number, unit: string, target?: Target): Figure {
  const figure = { measure, value: Number(value.toPrecision(3)), unit };
  if (!target) return figure;
  return 'atLeast' in target
    ? { ...figure, target: `≥ ${target.atLeast}`, met: value >= target.atLeast }
    : { ...figure, target: `≤ ${target.atMost}`, met: value <= target.atMost };
}

export function asTable(figures: Figure[]): string {
  const width = Math.max(...figures.map(({ measure }) => measure.length));
  return figures
    .map(({ measure, value, unit, target, met }) =>
      `${measure.padEnd(width)}  ${String(value).padStart(8)} ${unit.padEnd(8)} ${target ? `${target.padEnd(7)} ${met ? 'met' : 'MISSED'}` : ''}`.trimEnd(),
    )
    .join('\n');
}

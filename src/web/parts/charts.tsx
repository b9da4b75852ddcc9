import type { VNode } from 'preact';

export interface Series {
  label: string;
  /** The class that colours it. */
  colour: string;
}

export interface Column {
  label: string;
  /** One for each series. */
  values: number[];
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const figure = (count: number): string => count.toLocaleString('en-US');

const percent = (part: number, whole: number): string => `${((100 * part) / (whole || 1)).toFixed(2)}%`;

/** The least round number that holds the tallest column, and whose half is whole. */
function ceilingFor(tallest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(tallest, 1)));
  return ([2, 4, 6, 8].find((step) => step * unit >= tallest) ?? 10) * unit;
}

/** Stacked columns. Sizes are SVG attributes, since the content security policy allows no inline style. */
export function ColumnChart({
  title,
  series,
  columns,
}: {
  title: string;
  series: Series[];
  columns: Column[];
}): VNode {
  const top = ceilingFor(Math.max(...columns.map(({ values }) => sum(values))));
  const describe = ({ label, values }: Column): string =>
    `${label}: ${series.flatMap((it, index) => (values[index] ? `${values[index]} ${it.label.toLowerCase()}` : [])).join(', ') || 'none'}`;
  return (
    <div class="chart">
      <div class="scale" aria-hidden="true">
        {[top, top / 2, 0].map((mark) => (
          <span>{figure(mark)}</span>
        ))}
      </div>
      <svg role="img" aria-label={`${title}. ${columns.map(describe).join('; ')}`}>
        {['0%', '50%', '100%'].map((y) => (
          <line x1="0" x2="100%" y1={y} y2={y} />
        ))}
        {columns.map((column, place) => (
          <g>
            <title>{describe(column)}</title>
            {series.map(({ colour }, index) => (
              <rect
                class={colour}
                x={percent(place + 0.14, columns.length)}
                width={percent(0.72, columns.length)}
                y={percent(top - sum(column.values.slice(0, index + 1)), top)}
                height={percent(column.values[index] ?? 0, top)}
              />
            ))}
          </g>
        ))}
      </svg>
      <div class="axis" aria-hidden="true">
        {[0, columns.length >> 1, -1].map((place) => (
          <span>{columns.at(place)?.label}</span>
        ))}
      </div>
    </div>
  );
}

/** Parts of a whole, side by side. The figures beside it say the same in words. */
export function Bar({
  series,
  values,
  whole = sum(values),
}: {
  series: Series[];
  values: number[];
  whole?: number;
}): VNode {
  return (
    <svg class="bar" aria-hidden="true">
      {series.map(({ colour }, index) => (
        <rect
          class={colour}
          height="100%"
          x={percent(sum(values.slice(0, index)), whole)}
          width={percent(values[index] ?? 0, whole)}
        />
      ))}
    </svg>
  );
}

export function Legend({ series, values }: { series: Series[]; values: number[] }): VNode {
  return (
    <ul class="legend">
      {series.map(({ label, colour }, index) => (
        <li class={colour}>
          {label} <strong>{figure(values[index] ?? 0)}</strong>
        </li>
      ))}
    </ul>
  );
}

import type { Json } from '../contract/json.ts';
import { maskSpans, type Span } from './texts.ts';

/** Shapes that secretlint's preset lacks. The private key here need not have its last line, which a cut removes. */
const MORE_SHAPES = new RegExp(
  [
    // Holdpoint's own keys and review links: a tool that reads mail or a log must not let the agent approve.
    /\bhp_[0-9a-f]{12}_[0-9a-f]{48}/,
    /\/review\/[\w-]{8,64}\.[\w-]{1,512}\.[\w-]{16,128}/,
    /\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,256}/,
    /\bwhsec_[A-Za-z0-9+/]{24,128}={0,2}/,
    /\bglpat-[\w-]{20,256}/,
    /\bAIza[\w-]{35}/,
    /(?<![\w-])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{16,2048}/,
    /-----BEGIN [A-Z ]{0,16}PRIVATE KEY-----[A-Za-z0-9+/=\s\\]{64,16384}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

interface Report {
  range: Span;
  message?: { KEY?: string };
}

/** The part of secretlint's rule interface that its scanners use. */
interface Scanner {
  meta: { id: string };
  create(
    context: { createTranslator(): (id: string, data: unknown) => unknown; report(report: Report): void },
    options: object,
  ): { file(source: { content: string; filePath: string; ext: string }): void };
}

let scanners: Promise<Scanner[]> | undefined;

/** Masks whatever has the shape of a well-known credential, whoever it belongs to. */
export async function maskTokens<T extends Json>(value: T): Promise<T> {
  scanners ??= loadScanners();
  const loaded = await scanners;
  return maskSpans(value, (text) => [
    ...loaded.flatMap((scanner) => scan(scanner, text)),
    ...Array.from(text.matchAll(MORE_SHAPES), ({ index, 0: token }): Span => [index, index + token.length]),
  ]);
}

/** Without the rule that obeys `secretlint-disable` comments: the text being searched is not trusted. */
async function loadScanners(): Promise<Scanner[]> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  return (rules as unknown as Scanner[]).filter(({ meta }) => !meta.id.endsWith('filter-comments'));
}

/** secretlint's own runner keeps a performance mark for every rule and text, which a server would pile up. */
function scan(scanner: Scanner, content: string): Span[] {
  const spans: Span[] = [];
  const report = ({ range: [start, end], message }: Report): void => {
    // The AWS rule's range begins at the variable's name but has only the length of its value.
    const key = message?.KEY ?? '';
    const shift = Math.max(0, content.slice(start, end + 256).indexOf(key));
    spans.push([start + shift, end + shift]);
  };
  scanner
    .create({ createTranslator: () => (_id, data) => data, report }, {})
    .file({ content, filePath: 'result.txt', ext: '.txt' });
  return spans;
}

import type { Diagnostic, Location } from './report.js';

export type Format = 'text' | 'json' | 'github';

const WIDEST_FRAME = 160;

/** Keeps the author's text from moving the cursor or starting a line of its own. */
function inert(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

function frame({ line, column, length, excerpt }: Location): string[] {
  if (excerpt === '') return [];
  const skipped = Math.max(0, column - WIDEST_FRAME / 2);
  const gutter = String(line).padStart(5);
  const carets = '^'.repeat(Math.min(length, WIDEST_FRAME / 2));
  return [
    `${gutter} | ${inert(excerpt.slice(skipped, skipped + WIDEST_FRAME))}`,
    `${' '.repeat(gutter.length)} | ${' '.repeat(column - 1 - skipped)}${carets}`,
  ];
}

function where({ file, line, column }: Location): string {
  return `${file}:${line}:${column}`;
}

function asText(diagnostic: Diagnostic): string {
  const { severity, code, message, help, related } = diagnostic;
  return [
    inert(`${where(diagnostic)} ${severity}[${code}]: ${message}`),
    ...frame(diagnostic),
    ...(related ? [inert(`  see also ${where(related)}`), ...frame(related)] : []),
    inert(`  help: ${help}`),
    '\n',
  ].join('\n');
}

function asAnnotation(diagnostic: Diagnostic): string {
  const { severity, code, message, help, file, line, column, length, related } = diagnostic;
  const escape = (text: string, unsafe: RegExp): string => text.replace(unsafe, encodeURIComponent);
  const place = `file=${escape(file, /[%\r\n:,]/g)},line=${line},col=${column},endColumn=${column + length}`;
  const body = `${message}\n${related ? `see also ${where(related)}\n` : ''}help: ${help}`;
  return `::${severity} ${place},title=${code}::${escape(body, /[%\r\n]/g)}\n`;
}

export function formatDiagnostics(diagnostics: Diagnostic[], format: Format = 'text'): string {
  if (format !== 'json') return diagnostics.map(format === 'text' ? asText : asAnnotation).join('');
  const published = diagnostics.map((diagnostic) => ({ ...diagnostic, details: undefined }));
  return `${JSON.stringify(published, null, 2)}\n`;
}

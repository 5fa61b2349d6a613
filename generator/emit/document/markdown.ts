/** The author's words, made inert: no markup, no HTML, no new line, no end of a table cell. */
export function text(words: string | undefined): string {
  return (words ?? '')
    .replace(/^\s*buf:lint:.*$/gm, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/[\\`*[\]|~]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[-+=#]/g, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2')
    .replace(/[&<>]/g, (character) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;' })[character]!);
}

export function code(words: string): string {
  // Inside a code span nothing can be escaped, so what could break out of one, or of a table, is plain text instead.
  return /[`|<\p{Cc}\u2028\u2029]/u.test(words) || words.trim() === '' ? text(words) : `\`${words}\``;
}

export function json(value: unknown): string {
  return code(JSON.stringify(value));
}

export function anchor(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
}

export function link(label: string, heading = label): string {
  return `[${text(label)}](#${anchor(heading)})`;
}

export function series(items: string[], conjunction = 'and'): string {
  return items.length < 2
    ? items.join('')
    : `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** A column that no row uses is left out. */
export function table(header: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const used = header.map((_, column) => rows.some((row) => row[column]));
  const line = (cells: string[]): string => `| ${cells.filter((_, column) => used[column]).join(' | ')} |`;
  return [line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n');
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

export function paragraphs(parts: string[]): string {
  return parts.filter(Boolean).join('\n\n');
}

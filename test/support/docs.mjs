import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './processes.mjs';

/** The code blocks of one language in a page of the manual. */
export function blocksOf(page, language) {
  return Array.from(
    readFileSync(join(ROOT, page), 'utf8').matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm')),
    (match) => match[1],
  );
}

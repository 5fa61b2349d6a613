import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseAllDocuments,
  parseDocument,
  visit,
  type Document,
  type Node,
} from 'yaml';
import { describeError } from '../../runtime/errors.js';
import type { Report } from '../diagnostics/report.js';
import type { Place, Source } from '../diagnostics/source.js';
import type { Places } from './places.js';

/** Generous for anchors shared among messages, and far too little for an alias bomb. */
const MOST_ALIASES = 2000;

function placeOf(source: Source, node: unknown): Place | undefined {
  const range = isNode(node) ? node.range : undefined;
  return range ? source.at(range[0], range[1] - range[0]) : undefined;
}

function tidy(...comments: (string | null | undefined)[]): string | undefined {
  const lines = comments.flatMap((comment) => comment?.split('\n') ?? []).map((line) => line.trim());
  return lines.filter((line) => line && !line.startsWith('yaml-language-server:')).join('\n') || undefined;
}

function recordPlaces(source: Source, document: Document, places: Places, data: unknown): void {
  const done = new Set<object>();
  const walk = (at: unknown, value: unknown, isMerged = false): void => {
    const node = isAlias(at) ? at.resolve(document) : at;
    if (typeof value !== 'object' || value === null || (done.has(value) && !isMerged)) return;
    done.add(value);
    const holder = value as Record<string, unknown>;
    if (isSeq(node)) {
      node.items.forEach((item, index) => {
        if (isMerged) return walk(item, value, true);
        const place = placeOf(source, item) ?? source.at();
        places.set(holder, index, { key: place, value: place });
        walk(item, holder[index]);
      });
    }
    if (!isMap(node)) return;
    node.items.forEach((pair, index) => {
      if (!isScalar(pair.key)) return;
      if (pair.key.source === '<<') return walk(pair.value, value, true);
      const name = String(pair.key.value);
      const key = placeOf(source, pair.key)!;
      const before = index === 0 ? (pair.key.commentBefore ?? node.commentBefore) : pair.key.commentBefore;
      const comment = tidy(before, (pair.value as Node | null)?.comment);
      places.set(holder, name, { key, value: placeOf(source, pair.value) ?? key, comment });
      walk(pair.value, holder[name]);
    });
  };
  walk(document.contents, data);
}

/** A closing `---` starts a document that says nothing. */
function hasSecondDocument({ text }: Source): boolean {
  const [, ...others] = parseAllDocuments(text);
  return others.some(({ contents }) => !isScalar(contents) || contents.value !== null);
}

/** The data of a YAML file, or undefined after a diagnostic. */
export function readYaml(source: Source, places: Places, report: Report): unknown {
  // The core schema keeps an unquoted date a string.
  const document = parseDocument(source.text, {
    schema: 'core',
    merge: true,
    // Checked below, as `1` and `'1'` are one key to us.
    uniqueKeys: false,
    prettyErrors: false,
    // With `silent`, a second document would be passed over.
    logLevel: 'error',
  });
  const before = report.errorCount;
  const fail = (reason: string, place?: Place, help?: string, related?: Place): void =>
    report.add('yaml-syntax', place ?? source.at(), { reason, help }, related);
  for (const { code, message, pos } of [...document.errors, ...document.warnings]) {
    if (code === 'MULTIPLE_DOCS' && !hasSecondDocument(source)) continue;
    fail(
      code === 'MULTIPLE_DOCS' ? 'a mapping is one YAML document' : message,
      source.at(pos[0], pos[1] - pos[0]),
      source.text.includes(':\u00a0')
        ? 'a colon is followed by a no-break space: use an ordinary one'
        : undefined,
    );
  }
  if (report.errorCount > before) return undefined;
  let firstAlias: Place | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Map<string, Place | undefined>();
      for (const { key } of items) {
        const scalar = isAlias(key) ? key.resolve(document) : key;
        if (!isScalar(scalar) || scalar.source === '<<') continue;
        const name = String(scalar.value);
        const help = 'keep one, and put what both say under it';
        if (seen.has(name)) fail(`\`${name}\` is given twice`, placeOf(source, key), help, seen.get(name));
        seen.set(name, placeOf(source, key));
      }
    },
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      const place = placeOf(source, alias);
      firstAlias ??= place;
      if (!target) fail(`\`*${alias.source}\` is read as an alias, and no anchor has that name`, place);
      else if (ancestors.includes(target))
        fail('this alias is inside its own anchor', place, 'a mapping cannot hold itself: remove the alias');
    },
  });
  if (report.errorCount > before) return undefined;
  try {
    const data: unknown = document.toJS({ maxAliasCount: MOST_ALIASES });
    recordPlaces(source, document, places, data);
    return data;
  } catch (error) {
    fail(
      describeError(error),
      firstAlias,
      `aliases may stand for ${MOST_ALIASES} values in all: use fewer within anchors`,
    );
    return undefined;
  }
}

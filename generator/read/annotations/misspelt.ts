import { isObject } from '../../../runtime/json-value.js';
import { isSlipFor } from '../../diagnostics/suggest.js';
import type { Option } from '../syntax/options.js';
import { declarationOf, keysOf, KINDS, type AnnotationKind } from './kinds.js';

// Protos are full of other people's options, and the files that declare those are often not at hand.
// So an option is taken for a misspelt annotation only on good evidence.

interface Spelling {
  /** The name has `omcp`, has something like it, has no namespace, or has another. */
  namespace: 'ours' | 'near' | 'none' | 'other';
  kind?: AnnotationKind;
  /** What follows the annotation's name, as `methods` does in `(omcp.mapping.methods)`. */
  keys: string[];
}

function readSpelling(name: string): Spelling {
  const parts = name.match(/\w+/g) ?? [];
  // `omcp_field` and `omcpField` lack only the dot.
  const words = parts.flatMap((part, index) => (index === 0 ? part.split(/(?<=^omcp)_?(?=[a-z])/i) : part));
  const kindMeant = (word: string): AnnotationKind | undefined => KINDS.find((kind) => isSlipFor(word, kind));
  const at = words.findIndex((word) => kindMeant(word) && !isSlipFor(word, 'omcp'));
  const before = at === -1 ? words.slice(0, -1) : words.slice(0, at);
  const isOurs = words[0]?.toLowerCase() === 'omcp';
  const isNear = before.some((word) => isSlipFor(word, 'omcp'));
  return {
    namespace: isOurs ? 'ours' : isNear ? 'near' : before.length === 0 ? 'none' : 'other',
    kind: at === -1 ? undefined : kindMeant(words[at]!),
    keys: words.slice(at === -1 ? Math.max(before.length, Number(isOurs)) : at + 1),
  };
}

/** Whether the name of a file's option is `omcp.mapping`, or close to it. */
export function resemblesMapping(name: string, importsAnnotations: boolean): boolean {
  const { namespace, kind } = readSpelling(name);
  return kind === 'mapping' && (namespace === 'ours' || (namespace !== 'other' && importsAnnotations));
}

export interface Meant {
  /** Undefined if neither the name nor the place says which annotation it is. */
  kind?: AnnotationKind;
  /** A key that was written as a part of the name. */
  key?: string;
}

/**
 * What an option that no file declares was meant to be, if it was meant for us. `wanted` is the annotation for its place.
 * With `mayBeDeclared`, an import was not found, and so the option may well be someone else's.
 */
export function annotationMeant(
  { name, path, value }: Option,
  wanted: AnnotationKind | undefined,
  mayBeDeclared: boolean,
): Meant | undefined {
  const hasParentheses = name.startsWith('(');
  const spelling = readSpelling(hasParentheses && name !== '(omcp)' ? name : `${name}.${path}`);
  const { namespace, kind = wanted } = spelling;
  const known = kind && keysOf(declarationOf(kind));
  const key = spelling.keys.find((each) => known?.has(each));
  if (namespace === 'ours') return { kind, key };

  const given = path && hasParentheses ? [path.split('.')[0]!] : isObject(value) ? Object.keys(value) : [];
  const hasOurKeys = given.length > 0 && given.every((each) => known?.has(each));
  const isNamed = spelling.kind !== undefined;
  // Without parentheses, an option is protobuf's own, and no import could declare it.
  const isInDoubt = mayBeDeclared && hasParentheses;
  const isMeant = {
    near: isInDoubt ? isNamed && (hasOurKeys || key) : isNamed || hasOurKeys || key,
    none: isInDoubt ? isNamed && (hasOurKeys || key) : isNamed || key,
    other: !isInDoubt && isNamed && hasOurKeys,
  }[namespace];
  return isMeant ? { kind, key } : undefined;
}

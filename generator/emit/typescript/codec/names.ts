import { pascalCase } from '../../../../runtime/mcp/catalogue/resolve.js';
import { PROTOBUF_EXPORTS } from './imports.js';

const KEYWORDS =
  'arguments await break case catch class const continue debugger default delete do else enum eval export extends ' +
  'false finally for function if implements import in instanceof interface let new null package private protected ' +
  'public return static super switch this throw true try typeof undefined var void while with yield';

/** The variables and parameters that generated functions have of their own. */
const OWN_NAMES = 'w r value key member item rest start codec calls messageName methodName marker bodyField';

const RESERVED = new Set([...`${KEYWORDS} ${OWN_NAMES}`.split(' '), ...PROTOBUF_EXPORTS]);

/** `stem`, or else the first of `stem2`, `stem3` and so on that is free. It is added to `taken`. */
export function claimName(stem: string, taken: Set<string>): string {
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = `${stem}${count}`;
  taken.add(name);
  return name;
}

/** The local variables of one generated function. */
export class Locals {
  private readonly names = new Map<unknown, string>();
  private readonly taken = new Set<string>();

  /** The variable for `owner`, named after `words` the first time. */
  for(owner: unknown, ...words: string[]): string {
    let name = this.names.get(owner);
    if (name !== undefined) return name;
    const pascal = pascalCase(words.map((word) => word.slice(word.lastIndexOf('/') + 1)).join(' '));
    const camel = pascal.replace(/^./, (first) => first.toLowerCase());
    const isUsable = /^[a-z]/.test(camel) && !RESERVED.has(camel) && !/^(read|write)[A-Z]/.test(camel);
    name = claimName(isUsable ? camel : `its${pascal}`, this.taken);
    this.names.set(owner, name);
    return name;
  }
}

import { pascalCase } from '../../../../runtime/mcp/catalogue/resolve.js';

const RESERVED = new Set(
  (
    'arguments await break case catch class const continue debugger default delete do else enum eval export extends ' +
    'false finally for function if implements import in instanceof interface let new null package private protected ' +
    'public return static super switch this throw true try typeof undefined var void while with yield ' +
    // What generated functions use themselves.
    'w r value key member item rest start codec calls keep difference isObject isZero isEmptyArray isEmptyObject fitsString ' +
    'has hasNonZero holds all any setMember memberRules'
  ).split(' '),
);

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
    const stem = isUsable ? camel : `its${pascal}`;
    name = stem;
    for (let count = 2; this.taken.has(name); count++) name = `${stem}${count}`;
    this.names.set(owner, name);
    this.taken.add(name);
    return name;
  }
}

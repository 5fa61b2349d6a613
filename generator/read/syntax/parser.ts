import protobuf from 'protobufjs';
import { describeError } from '../../../runtime/errors.js';
import { commentOf } from './comments.js';
import { readInteger, readString } from './literals.js';
import {
  flatten,
  readInlineOptions,
  readOption,
  setOptions,
  type Element,
  type Option,
  type OptionSite,
} from './options.js';
import { isName, isString, ProtoSyntaxError, Tokens, type Token } from './tokens.js';

// Builds protobufjs's reflection objects from protoc's grammar. protobufjs's own parser refuses or misreads much
// that protoc takes: groups, escapes, the text format of options, keywords as names, and the scope of `extend`.

const SYNTAXES = { syntax: ['proto2', 'proto3'], edition: ['2023', '2024', '2026'] };
const LABELS = ['optional', 'required', 'repeated'];
export const [HIGHEST_FIELD, HIGHEST_ENUM_VALUE] = [2 ** 29 - 1, 2 ** 31 - 1];

/** A field of an `extend` block. It joins its scope only once all files are read, and its message can be found. */
export interface Extension {
  field: protobuf.Field;
  scope: protobuf.Namespace;
}

export interface ParsedFile {
  /** `proto2`, `proto3`, or an edition. */
  edition: string;
  package: string;
  imports: string[];
  /** Those of `imports` that are `public`. */
  publicImports: string[];
  /** Those of `imports` that are only for options. */
  optionImports: string[];
  /** In the form of protobufjs's `parsedOptions`. */
  options: object[];
  /** The options of the file and of everything in it. */
  optionSites: OptionSite[];
  /** The messages, enums and services at the top level. */
  declared: protobuf.ReflectionObject[];
  extensions: Extension[];
}

/** Where a field is written. With no `message`, it is an extension at the top level. */
interface FieldSite {
  message?: protobuf.Type;
  oneof?: protobuf.OneOf;
  extend?: string;
}

/** protoc puts each `optional` field of proto3 in a oneof of its own, with a name that nothing else has. */
function addSyntheticOneofs(message: protobuf.Type): void {
  for (const field of message.fieldsArray.filter(({ options }) => options?.proto3_optional)) {
    let name = field.name.startsWith('_') ? field.name : `_${field.name}`;
    while (message.get(name)) name = `X${name}`;
    const oneof = new protobuf.OneOf(name);
    message.add(oneof);
    oneof.add(field);
  }
}

class Parser {
  private readonly tokens: Tokens;
  private readonly fileOptions: Option[] = [];
  private readonly optionSites = new Map<object, OptionSite>();
  private readonly topLevel: [object: protobuf.ReflectionObject, name: Token][] = [];
  private readonly extensions: { field: protobuf.Field; scope?: protobuf.Type }[] = [];
  private edition = 'proto2';

  constructor(text: string) {
    this.tokens = new Tokens(text);
  }

  file(root: protobuf.Root): ParsedFile {
    const { tokens } = this;
    const imports: [name: string, modifier?: string][] = [];
    let packageName: [name: string, first: Token] | undefined;
    while (tokens.peek().text !== '') {
      const first = tokens.peek();
      if ((first.text === 'syntax' || first.text === 'edition') && this.topLevel.length === 0)
        this.syntax(first.text);
      else if (!packageName && tokens.accept('package')) {
        packageName = [tokens.dottedName(), first];
        tokens.expect(';');
      } else if (tokens.accept('import')) {
        const modifier = ['public', 'weak', 'option'].find((word) => tokens.accept(word));
        imports.push([readString(tokens), modifier]);
        tokens.expect(';');
      } else if (tokens.accept('option')) this.fileOptions.push(readOption(tokens));
      else if (first.text === 'service') this.service();
      else if (!tokens.accept(';') && !this.definition(undefined)) throw tokens.unexpected('a declaration');
    }
    // The package and the file's features hold for all of the file, wherever they are written.
    const namespace = packageName ? this.placing(packageName[1], () => root.define(packageName[0])) : root;
    const features = flatten(this.fileOptions).filter(([name]) => name.startsWith('features.'));
    const declared = this.topLevel.map(([object]) => object);
    const outerExtensions = this.extensions.flatMap(({ field, scope }) => (scope ? [] : field));
    for (const object of [...declared, ...outerExtensions])
      for (const [name, value] of features) object.setOption(name, value, true);
    for (const [object, name] of this.topLevel) this.placing(name, () => namespace.add(object));
    const optionHolder = new protobuf.Namespace('');
    setOptions(optionHolder, this.fileOptions);
    const importsWith = (wanted: string): string[] =>
      imports.filter(([, modifier]) => modifier === wanted).map(([name]) => name);
    return {
      edition: this.edition,
      package: packageName?.[0] ?? '',
      imports: imports.map(([name]) => name),
      publicImports: importsWith('public'),
      optionImports: importsWith('option'),
      options: optionHolder.parsedOptions ?? [],
      optionSites: [{ element: 'file', options: this.fileOptions }, ...this.optionSites.values()],
      declared,
      extensions: this.extensions.map(({ field, scope }) => ({ field, scope: scope ?? namespace })),
    };
  }

  private syntax(keyword: keyof typeof SYNTAXES): void {
    this.tokens.next();
    this.tokens.expect('=');
    const token = this.tokens.peek();
    this.edition = readString(this.tokens);
    if (!SYNTAXES[keyword].includes(this.edition))
      throw new ProtoSyntaxError(
        token,
        `the ${keyword} ${token.text} is none of ${SYNTAXES[keyword].join(', ')}`,
      );
    this.tokens.expect(';');
  }

  /** Reads a message, enum or `extend`, if one is next. */
  private definition(parent: protobuf.Type | undefined): boolean {
    const { tokens } = this;
    const first = tokens.peek();
    // In `local message = 1;` these words are a field's type and name.
    const hasVisibility = /^(export|local)$/.test(first.text) && /^(message|enum)$/.test(tokens.peek(1).text);
    if (hasVisibility && isName(tokens.peek(2))) tokens.next();
    if (tokens.accept('message')) this.message(tokens.name(), parent).comment = commentOf(first);
    else if (tokens.accept('enum')) this.enumeration(tokens.name(), parent).comment = commentOf(first);
    else if (tokens.accept('extend')) {
      const extend = tokens.dottedName();
      tokens.block(() => this.field({ message: parent, extend }));
    } else return false;
    return true;
  }

  private message(name: Token, parent: protobuf.Type | undefined): protobuf.Type {
    const { tokens } = this;
    const message = protobuf.Type.fromJSON(name.text, { fields: {}, ...this.editionWithin(parent) });
    tokens.block(() => {
      if (this.option(message, 'message') || this.definition(message)) return;
      if (tokens.peek().text === 'oneof') this.oneof(message);
      else if (tokens.accept('reserved')) (message.reserved ??= []).push(...this.ranges(HIGHEST_FIELD));
      else if (tokens.accept('extensions'))
        (message.extensions ??= []).push(
          ...this.ranges(HIGHEST_FIELD).filter((range) => Array.isArray(range)),
        );
      else this.field({ message });
    });
    addSyntheticOneofs(message);
    this.declare(message, name, parent);
    return message;
  }

  private oneof(message: protobuf.Type): void {
    const first = this.tokens.next();
    const name = this.tokens.name();
    const oneof = new protobuf.OneOf(name.text);
    oneof.comment = commentOf(first);
    this.declare(oneof, name, message);
    this.tokens.block(() => this.option(oneof, 'oneof') || this.field({ message, oneof }));
  }

  private field({ message, oneof, extend }: FieldSite): void {
    const { tokens } = this;
    const first = tokens.peek();
    const label = LABELS.find((word) => tokens.accept(word));
    const keyType = tokens.peek().text === 'map' && tokens.peek(1).text === '<' ? this.mapKey() : undefined;
    const isGroup = !keyType && tokens.accept('group');
    const type = isGroup ? tokens.peek().text : tokens.dottedName();
    if (keyType) tokens.expect('>');
    const name = tokens.name();
    tokens.expect('=');
    this.checkLabel(first, label, Boolean(keyType || oneof));
    const numberToken = tokens.peek();
    const id = Number(readInteger(tokens));
    if (id < 1 || (id > HIGHEST_FIELD && !extend))
      throw new ProtoSyntaxError(numberToken, `the number of a field is from 1 to ${HIGHEST_FIELD}`);
    const json = { id, type, rule: label, extend, ...this.editionWithin(message) };
    const field = keyType
      ? (new protobuf.MapField(name.text, id, keyType, type) as unknown as protobuf.Field)
      : protobuf.Field.fromJSON(isGroup ? name.text.toLowerCase() : name.text, json);
    setOptions(field, this.inlineOptions('field', type));
    Object.assign(field, { jsonName: field.getOption('json_name') ?? protobuf.util.jsonName(field.name) });
    if (label === 'optional' && this.edition === 'proto3') field.setOption('proto3_optional', true);
    // A map stays length-prefixed in a file whose other messages are delimited.
    if (isGroup || keyType)
      field.setOption('features.message_encoding', isGroup ? 'DELIMITED' : 'LENGTH_PREFIXED', true);
    if (isGroup) this.message(name, message).comment = commentOf(first);
    else tokens.expect(';');
    field.comment = commentOf(first, isGroup ? undefined : tokens.peek());
    if (extend) this.extensions.push({ field, scope: message });
    else this.placing(name, () => (oneof ?? message!).add(field));
  }

  private mapKey(): string {
    const { tokens } = this;
    tokens.expect('map');
    tokens.expect('<');
    if (!Object.hasOwn(protobuf.types.mapKey, tokens.peek().text))
      throw tokens.unexpected('an integer type, bool or string');
    const { text } = tokens.next();
    tokens.expect(',');
    return text;
  }

  private checkLabel(first: Token, label: string | undefined, takesNone: boolean): void {
    const fail = (reason: string): never => {
      throw new ProtoSyntaxError(first, reason);
    };
    if (takesNone) return label ? fail(`a map, or a field of a oneof, cannot be \`${label}\``) : undefined;
    if (this.edition === 'proto2')
      return label ? undefined : fail('in proto2, a field starts with `optional`, `required` or `repeated`');
    if (label === 'required' || (label === 'optional' && this.edition !== 'proto3'))
      fail(`${this.edition === 'proto3' ? 'proto3' : 'an edition'} has no \`${label}\` fields`);
  }

  private enumeration(name: Token, parent: protobuf.Type | undefined): protobuf.Enum {
    const { tokens } = this;
    const enumeration = protobuf.Enum.fromJSON(name.text, { values: {}, ...this.editionWithin(parent) });
    // Values are added last, as `allow_alias` may follow them.
    const additions: (() => void)[] = [];
    tokens.block(() => {
      if (this.option(enumeration, 'enum')) return;
      if (tokens.peek(1).text !== '=' && tokens.accept('reserved'))
        return void (enumeration.reserved ??= []).push(...this.ranges(HIGHEST_ENUM_VALUE));
      const first = tokens.name();
      tokens.expect('=');
      const id = Number(readInteger(tokens));
      const options = flatten(this.inlineOptions('enum value'));
      tokens.expect(';');
      const comment = commentOf(first, tokens.peek()) ?? undefined;
      const flat = options.length > 0 ? Object.fromEntries(options) : undefined;
      additions.push(() => this.placing(first, () => enumeration.add(first.text, id, comment, flat)));
    });
    for (const add of additions) add();
    this.declare(enumeration, name, parent);
    return enumeration;
  }

  /** The numbers and names of a `reserved` or `extensions` statement. */
  private ranges(highest: number): (number[] | string)[] {
    const { tokens } = this;
    const ranges: (number[] | string)[] = [];
    do {
      if (isString(tokens.peek())) ranges.push(readString(tokens));
      else if (isName(tokens.peek())) ranges.push(tokens.next().text);
      else {
        const start = Number(readInteger(tokens));
        if (!tokens.accept('to')) ranges.push([start, start]);
        else ranges.push([start, tokens.accept('max') ? highest : Number(readInteger(tokens))]);
      }
    } while (tokens.accept(','));
    this.inlineOptions('range');
    tokens.expect(';');
    return ranges;
  }

  private service(): void {
    const first = this.tokens.next();
    const name = this.tokens.name();
    const service = protobuf.Service.fromJSON(name.text, { methods: {}, edition: this.edition });
    service.comment = commentOf(first);
    this.tokens.block(() => this.option(service, 'service') || this.rpc(service));
    this.declare(service, name, undefined);
  }

  private rpc(service: protobuf.Service): void {
    const { tokens } = this;
    const readSide = (): [type: string, isStream: true | undefined] => {
      tokens.expect('(');
      const isStream = tokens.accept('stream') || undefined;
      const type = tokens.dottedName();
      tokens.expect(')');
      return [type, isStream];
    };
    const first = tokens.peek();
    tokens.expect('rpc');
    const name = tokens.name();
    const [request, requestStream] = readSide();
    tokens.expect('returns');
    const [response, responseStream] = readSide();
    const rpc = new protobuf.Method(name.text, 'rpc', request, response, requestStream, responseStream);
    const hasBlock = tokens.peek().text === '{';
    if (hasBlock) tokens.block(() => this.option(rpc, 'RPC') || tokens.expect('option'));
    else tokens.expect(';');
    rpc.comment = commentOf(first, hasBlock ? undefined : tokens.peek());
    this.placing(name, () => service.add(rpc));
  }

  /** Reads an `option` statement, if one is next. */
  private option(target: protobuf.ReflectionObject, element: Element): boolean {
    if (!this.tokens.accept('option')) return false;
    const option = readOption(this.tokens);
    setOptions(target, [option]);
    if (!this.optionSites.has(target)) this.optionSites.set(target, { element, options: [] });
    this.optionSites.get(target)!.options.push(option);
    this.tokens.expect(';');
    return true;
  }

  private inlineOptions(element: Element, fieldType?: string): Option[] {
    const options = readInlineOptions(this.tokens, fieldType);
    if (options.length > 0) this.optionSites.set(options, { element, options });
    return options;
  }

  /** An edition on a nested declaration would reset the features that it inherits. */
  private editionWithin(parent: protobuf.Type | undefined): { edition?: string } {
    return parent ? {} : { edition: this.edition };
  }

  private declare(object: protobuf.ReflectionObject, name: Token, parent: protobuf.Type | undefined): void {
    if (parent) this.placing(name, () => parent.add(object));
    else this.topLevel.push([object, name]);
  }

  /** Gives a place to protobufjs's errors for a name or number that is used twice, or reserved. */
  private placing<T>(token: Token, add: () => T): T {
    try {
      return add();
    } catch (error) {
      throw new ProtoSyntaxError(token, describeError(error));
    }
  }
}

/** Adds a file's declarations to `root`, or throws a `ProtoSyntaxError`. */
export function parseProto(text: string, root: protobuf.Root): ParsedFile {
  return new Parser(text).file(root);
}

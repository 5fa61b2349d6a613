import type { Message, Registry } from '@bufbuild/protobuf';
import type {
  DescriptorProto,
  EnumDescriptorProto,
  FieldDescriptorProto,
  FileDescriptorProto,
  ServiceDescriptorProto,
} from '@bufbuild/protobuf/wkt';
import protobuf from 'protobufjs';
import { HIGHEST_ENUM_VALUE, HIGHEST_FIELD } from '../syntax/parser.js';
import { inSourceOrder, joinPieces, Layout, type PrintedLine, type Piece } from './layout.js';
import { library } from './library.js';
import { fileOptionsOf, optionRegistry, optionTexts } from './options.js';
import { Symbols } from './symbols.js';

// The numbers of descriptor.proto's fields, of which the paths of source info are made.
const FILE = {
  package: 2,
  imports: 3,
  messages: 4,
  enums: 5,
  services: 6,
  extensions: 7,
  options: 8,
  syntax: 12,
};
const MESSAGE = {
  fields: 2,
  messages: 3,
  enums: 4,
  ranges: 5,
  extensions: 6,
  options: 7,
  oneofs: 8,
  reserved: 9,
};
const ENUM = { values: 2, options: 3, reserved: 4 };
const SERVICE = { rpcs: 2, options: 3 };
const [ONEOF_OPTIONS, RPC_OPTIONS] = [2, 4];

const VISIBILITIES = ['', 'local ', 'export '];
const WIDEST_OPTION = 100;

/** A file or a message, as a place in which things are declared. */
interface NameScope {
  /** Its full name, with the leading dot. */
  name: string;
  path: number[];
  numbers: Record<'messages' | 'enums' | 'extensions', number>;
  messages: DescriptorProto[];
}

function quote(text: string): string {
  const octal = (control: string): string => `\\${control.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `"${text.replace(/["\\]/g, '\\$&').replace(/[^ -~\x80-\uffff]/g, octal)}"`;
}

function oneLine(lines: string[]): string {
  return lines.map((line) => line.trim()).join(' ');
}

function range(start: number, last: number, highest: number): string {
  return start === last ? `${start}` : `${start} to ${last === highest ? 'max' : last}`;
}

class FilePrinter {
  private readonly file: FileDescriptorProto;
  private readonly symbols: Symbols;
  private readonly registry: Registry;
  private readonly layout: Layout;
  private readonly isEdition: boolean;

  constructor(file: FileDescriptorProto, symbols: Symbols, registry: Registry) {
    this.file = file;
    this.symbols = symbols;
    this.registry = registry;
    this.layout = new Layout(file.sourceCodeInfo);
    this.isEdition = file.syntax === 'editions';
  }

  print(): PrintedLine[] {
    const { file, layout } = this;
    const name = file.package && `.${file.package}`;
    const scope = { name, path: [], numbers: FILE, messages: file.messageType };
    const edition = library().Edition[file.edition]?.replace('EDITION_', '') ?? file.edition;
    const syntax = this.isEdition ? `edition = "${edition}";` : `syntax = "${file.syntax || 'proto2'}";`;
    const imports = file.dependency.map((each, index) => {
      const modifier = file.publicDependency.includes(index)
        ? 'public '
        : file.weakDependency.includes(index)
          ? 'weak '
          : '';
      return layout.statement([FILE.imports, index], [`import ${modifier}${quote(each)};`]);
    });
    const sections = [
      layout.statement([FILE.syntax], [syntax]),
      name ? layout.statement([FILE.package], [`package ${file.package};`]) : [],
      joinPieces([
        ...imports,
        ...file.optionDependency.map((each) => [{ text: `import option ${quote(each)};` }]),
      ]),
      joinPieces(this.optionStatements(fileOptionsOf(file), name, [FILE.options])),
      ...inSourceOrder([
        ...file.service.map((service, index) => this.service(service, name, [FILE.services, index])),
        ...this.definitions(scope, file, []),
      ]),
    ];
    return joinPieces(
      sections.map((section) => (section.length === 1 ? [...section, { text: '' }] : section)),
    );
  }

  /** The messages, enums and extensions of a scope. The types of maps and groups are printed with their fields. */
  private definitions(
    scope: NameScope,
    holder: FileDescriptorProto | DescriptorProto,
    fields: FieldDescriptorProto[],
  ): Piece[] {
    const { name, path, numbers } = scope;
    const groups = [...fields, ...holder.extension].filter((field) => this.isGroup(field));
    const messages = scope.messages.map((message, index) => {
      const fullName = `${name}.${message.name}`;
      if (message.options?.mapEntry || groups.some(({ typeName }) => typeName === fullName)) return [];
      const own = [...path, numbers.messages, index];
      const head = `${VISIBILITIES[message.visibility]}message ${message.name}`;
      return this.layout.block(own, head, this.members(message, fullName, own));
    });
    const enums = holder.enumType.map((each, index) =>
      this.enumeration(each, name, [...path, numbers.enums, index]),
    );
    const extensions = holder.extension.map((field, index) => {
      const printed = this.field(field, scope, [...path, numbers.extensions, index]);
      return this.layout.block([-1], `extend ${this.typeName(field.extendee, name)}`, [printed]);
    });
    return [...messages, ...enums, ...extensions];
  }

  private members(message: DescriptorProto, name: string, path: number[]): Piece[] {
    const { layout } = this;
    const scope = { name, path, numbers: MESSAGE, messages: message.nestedType };
    const printed = message.field.map((field, index) =>
      this.field(field, scope, [...path, MESSAGE.fields, index]),
    );
    const oneofs = message.field.map((field) => this.oneofOf(field));
    const fields = oneofs.map((oneof, index) => {
      if (oneof === undefined) return printed[index]!;
      if (oneofs.indexOf(oneof) < index) return [];
      const own = [...path, MESSAGE.oneofs, oneof];
      const { name: oneofName, options } = message.oneofDecl[oneof]!;
      return layout.block(own, `oneof ${oneofName}`, [
        ...this.optionStatements(options, name, [...own, ONEOF_OPTIONS]),
        ...printed.filter((_, at) => oneofs[at] === oneof),
      ]);
    });
    const ranges = message.extensionRange.map(({ start, end, options }) => {
      const text = `extensions ${range(start, end - 1, HIGHEST_FIELD)}${this.inlineOptions(options, name)};`;
      return layout.statement([...path, MESSAGE.ranges], [text]);
    });
    const reserved = message.reservedRange.map(({ start, end }) => range(start, end - 1, HIGHEST_FIELD));
    return [
      ...this.optionStatements(message.options, name, [...path, MESSAGE.options]),
      ...inSourceOrder([...this.definitions(scope, message, message.field), ...fields, ...ranges]),
      ...this.reserved(reserved, message.reservedName, path, MESSAGE.reserved),
    ];
  }

  private field(field: FieldDescriptorProto, scope: NameScope, path: number[]): Piece {
    const index = scope.messages.findIndex(({ name }) => `${scope.name}.${name}` === field.typeName);
    const inner = scope.messages[index];
    const rest = `= ${field.number}${this.inlineOptions(field.options, scope.name, this.pseudoOptions(field))}`;
    if (inner && this.isGroup(field)) {
      const own = [...scope.path, scope.numbers.messages, index];
      const head = `${this.label(field)}group ${inner.name} ${rest}`;
      return this.layout.block(own, head, this.members(inner, field.typeName, own));
    }
    const type = inner?.options?.mapEntry
      ? `map<${inner.field.map((part) => this.type(part, scope.name)).join(', ')}>`
      : this.label(field) + this.type(field, scope.name);
    return this.layout.statement(path, [`${type} ${field.name} ${rest};`]);
  }

  /** `default` and `json_name` are written like options, but are not kept among them. */
  private pseudoOptions(field: FieldDescriptorProto): string[] {
    const { isFieldSet, FieldDescriptorProtoSchema, FieldDescriptorProto_Type: Type } = library();
    const { type, defaultValue, jsonName } = field;
    // The default of a bytes field is kept with its escapes.
    const value =
      type === Type.STRING ? quote(defaultValue) : type === Type.BYTES ? `"${defaultValue}"` : defaultValue;
    const hasJsonName = isFieldSet(field, FieldDescriptorProtoSchema.field.jsonName) && !field.extendee;
    const isRenamed = hasJsonName && jsonName !== protobuf.util.jsonName(field.name);
    return [
      ...(isFieldSet(field, FieldDescriptorProtoSchema.field.defaultValue) ? [`default = ${value}`] : []),
      ...(isRenamed ? [`json_name = ${quote(jsonName)}`] : []),
    ];
  }

  private label(field: FieldDescriptorProto): string {
    const label = library().FieldDescriptorProto_Label[field.label].toLowerCase();
    const isProto2 = !this.isEdition && this.file.syntax !== 'proto3';
    const isWritten =
      label === 'repeated' || field.proto3Optional || (isProto2 && this.oneofOf(field) === undefined);
    return isWritten ? `${label} ` : '';
  }

  private type({ type, typeName }: FieldDescriptorProto, scope: string): string {
    return typeName
      ? this.typeName(typeName, scope)
      : library().FieldDescriptorProto_Type[type].toLowerCase();
  }

  private typeName(target: string, scope: string): string {
    return target.startsWith('.') ? this.symbols.nameFor(target, scope, this.file.package) : target;
  }

  private isGroup({ type }: FieldDescriptorProto): boolean {
    return !this.isEdition && type === library().FieldDescriptorProto_Type.GROUP;
  }

  /** The index of the field's oneof, if that was written, and does not only stand behind `optional`. */
  private oneofOf(field: FieldDescriptorProto): number | undefined {
    const { isFieldSet, FieldDescriptorProtoSchema } = library();
    const isWritten = isFieldSet(field, FieldDescriptorProtoSchema.field.oneofIndex) && !field.proto3Optional;
    return isWritten ? field.oneofIndex : undefined;
  }

  private enumeration(enumeration: EnumDescriptorProto, scope: string, path: number[]): Piece {
    const values = enumeration.value.map(({ name, number, options }, index) =>
      this.layout.statement(
        [...path, ENUM.values, index],
        [`${name} = ${number}${this.inlineOptions(options, scope)};`],
      ),
    );
    const reserved = enumeration.reservedRange.map(({ start, end }) => range(start, end, HIGHEST_ENUM_VALUE));
    return this.layout.block(path, `${VISIBILITIES[enumeration.visibility]}enum ${enumeration.name}`, [
      ...this.optionStatements(enumeration.options, scope, [...path, ENUM.options]),
      ...values,
      ...this.reserved(reserved, enumeration.reservedName, path, ENUM.reserved),
    ]);
  }

  /** In descriptor.proto, the field of the reserved names follows that of the ranges. */
  private reserved(ranges: string[], names: string[], path: number[], rangesNumber: number): Piece[] {
    return [ranges, this.isEdition ? names : names.map(quote)].map((list, index) =>
      list.length > 0
        ? this.layout.statement([...path, rangesNumber + index], [`reserved ${list.join(', ')};`])
        : [],
    );
  }

  private service(service: ServiceDescriptorProto, scope: string, path: number[]): Piece {
    const name = `${scope}.${service.name}`;
    const side = (type: string, isStream: boolean): string =>
      `(${isStream ? 'stream ' : ''}${this.typeName(type, name)})`;
    const rpcs = service.method.map((rpc, index) => {
      const own = [...path, SERVICE.rpcs, index];
      const head = `rpc ${rpc.name}${side(rpc.inputType, rpc.clientStreaming)} returns ${side(rpc.outputType, rpc.serverStreaming)}`;
      return rpc.options
        ? this.layout.block(own, head, this.optionStatements(rpc.options, name, [...own, RPC_OPTIONS]))
        : this.layout.statement(own, [`${head};`]);
    });
    const options = this.optionStatements(service.options, scope, [...path, SERVICE.options]);
    return this.layout.block(path, `service ${service.name}`, [...options, ...rpcs]);
  }

  private options(options: Message | undefined, scope: string): { number?: number; lines: string[] }[] {
    return optionTexts(options, this.registry).map(({ name, lines: [first, ...rest] }) => {
      const isExtension = name.startsWith('.');
      return {
        number: isExtension ? this.registry.getExtension(name.slice(1))?.number : undefined,
        lines: [`${isExtension ? `(${this.symbols.nameFor(name, scope)})` : name} = ${first}`, ...rest],
      };
    });
  }

  private optionStatements(options: Message | undefined, scope: string, path: number[]): Piece[] {
    return this.options(options, scope).map(({ number = -1, lines }) => {
      const text = `option ${oneLine(lines).length > WIDEST_OPTION ? lines.join('\n') : oneLine(lines)};`;
      return this.layout.statement([...path, number], text.split('\n'));
    });
  }

  private inlineOptions(options: Message | undefined, scope: string, first: string[] = []): string {
    const all = [...first, ...this.options(options, scope).map(({ lines }) => oneLine(lines))];
    return all.length > 0 ? ` [${all.join(', ')}]` : '';
  }
}

/** Returns a function that prints any of `files` as .proto text. */
export function printerFor(files: FileDescriptorProto[]): (file: FileDescriptorProto) => PrintedLine[] {
  const [symbols, registry] = [new Symbols(files), optionRegistry(files)];
  return (file) => new FilePrinter(file, symbols, registry).print();
}

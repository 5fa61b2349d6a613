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

const VISIBILITIES = ['', 'local ', 'export '];
const WIDEST_OPTION = 100;

/** A file or a message, as a place in which things are declared. */
interface NameScope {
  /** Its full name, with the leading dot. */
  name: string;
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
    this.layout = new Layout(file);
    this.isEdition = file.syntax === 'editions';
  }

  print(): PrintedLine[] {
    const { file, layout } = this;
    const name = file.package && `.${file.package}`;
    const edition = library().Edition[file.edition]?.replace('EDITION_', '') ?? file.edition;
    const syntax = this.isEdition ? `edition = "${edition}";` : `syntax = "${file.syntax || 'proto2'}";`;
    const imports = file.dependency.map((each, index) => {
      const modifier = file.publicDependency.includes(index)
        ? 'public '
        : file.weakDependency.includes(index)
          ? 'weak '
          : '';
      return layout.statement([file, 'dependency', index], `import ${modifier}${quote(each)};`);
    });
    const sections = [
      layout.statement([file, 'syntax'], syntax),
      name ? layout.statement([file, 'package'], `package ${file.package};`) : [],
      joinPieces([
        ...imports,
        ...file.optionDependency.map((each) => [{ text: `import option ${quote(each)};` }]),
      ]),
      joinPieces(this.optionStatements(file, name, fileOptionsOf(file))),
      ...inSourceOrder([
        ...file.service.map((service) => this.service(service, name)),
        ...this.definitions({ name, messages: file.messageType }, file),
      ]),
    ];
    return joinPieces(
      sections.map((section) => (section.length === 1 ? [...section, { text: '' }] : section)),
    );
  }

  /** The messages, enums and extensions of a scope. The types of maps and groups are printed with their fields. */
  private definitions(scope: NameScope, holder: FileDescriptorProto | DescriptorProto): Piece[] {
    const fields = [...('field' in holder ? holder.field : []), ...holder.extension];
    const groups = fields.filter((field) => this.isGroup(field));
    const messages = scope.messages.map((message) => {
      const fullName = `${scope.name}.${message.name}`;
      if (message.options?.mapEntry || groups.some(({ typeName }) => typeName === fullName)) return [];
      return this.message(message, fullName, `${VISIBILITIES[message.visibility]}message ${message.name}`);
    });
    const extensions = holder.extension.map((field) => {
      const head = `extend ${this.typeName(field.extendee, scope.name)}`;
      return this.layout.block(undefined, head, [this.field(field, scope)]);
    });
    return [...messages, ...holder.enumType.map((each) => this.enumeration(each, scope.name)), ...extensions];
  }

  /** A message, or the body of a group. */
  private message(message: DescriptorProto, name: string, head: string): Piece {
    const { layout } = this;
    const scope = { name, messages: message.nestedType };
    const printed = message.field.map((field) => this.field(field, scope));
    const oneofs = message.field.map((field) => this.oneofOf(field));
    const fields = oneofs.map((oneof, index) => {
      if (oneof === undefined) return printed[index]!;
      if (oneofs.indexOf(oneof) < index) return [];
      const declaration = message.oneofDecl[oneof]!;
      return layout.block([declaration], `oneof ${declaration.name}`, [
        ...this.optionStatements(declaration, name),
        ...printed.filter((_, at) => oneofs[at] === oneof),
      ]);
    });
    const ranges = message.extensionRange.map(({ start, end, options }) => {
      const text = `extensions ${range(start, end - 1, HIGHEST_FIELD)}${this.inlineOptions(options, name)};`;
      return layout.statement([message, 'extensionRange'], text);
    });
    const reserved = message.reservedRange.map(({ start, end }) => range(start, end - 1, HIGHEST_FIELD));
    return layout.block([message], head, [
      ...this.optionStatements(message, name),
      ...inSourceOrder([...this.definitions(scope, message), ...fields, ...ranges]),
      ...this.reserved(message, reserved),
    ]);
  }

  private field(field: FieldDescriptorProto, scope: NameScope): Piece {
    const inner = scope.messages.find(({ name }) => `${scope.name}.${name}` === field.typeName);
    const rest = `= ${field.number}${this.inlineOptions(field.options, scope.name, this.pseudoOptions(field))}`;
    if (inner && this.isGroup(field))
      return this.message(inner, field.typeName, `${this.label(field)}group ${inner.name} ${rest}`);
    const type = inner?.options?.mapEntry
      ? `map<${inner.field.map((part) => this.type(part, scope.name)).join(', ')}>`
      : this.label(field) + this.type(field, scope.name);
    return this.layout.statement([field], `${type} ${field.name} ${rest};`);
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

  private enumeration(enumeration: EnumDescriptorProto, scope: string): Piece {
    const values = enumeration.value.map((value) => {
      const text = `${value.name} = ${value.number}${this.inlineOptions(value.options, scope)};`;
      return this.layout.statement([value], text);
    });
    const reserved = enumeration.reservedRange.map(({ start, end }) => range(start, end, HIGHEST_ENUM_VALUE));
    const members = [
      ...this.optionStatements(enumeration, scope),
      ...values,
      ...this.reserved(enumeration, reserved),
    ];
    return this.layout.block(
      [enumeration],
      `${VISIBILITIES[enumeration.visibility]}enum ${enumeration.name}`,
      members,
    );
  }

  private reserved(holder: DescriptorProto | EnumDescriptorProto, ranges: string[]): Piece[] {
    const names = this.isEdition ? holder.reservedName : holder.reservedName.map(quote);
    return Object.entries({ reservedRange: ranges, reservedName: names }).map(([field, list]) =>
      list.length > 0 ? this.layout.statement([holder, field], `reserved ${list.join(', ')};`) : [],
    );
  }

  private service(service: ServiceDescriptorProto, scope: string): Piece {
    const name = `${scope}.${service.name}`;
    const side = (type: string, isStream: boolean): string =>
      `(${isStream ? 'stream ' : ''}${this.typeName(type, name)})`;
    const rpcs = service.method.map((rpc) => {
      const head = `rpc ${rpc.name}${side(rpc.inputType, rpc.clientStreaming)} returns ${side(rpc.outputType, rpc.serverStreaming)}`;
      return rpc.options
        ? this.layout.block([rpc], head, this.optionStatements(rpc, name))
        : this.layout.statement([rpc], `${head};`);
    });
    const options = this.optionStatements(service, scope);
    return this.layout.block([service], `service ${service.name}`, [...options, ...rpcs]);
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

  private optionStatements(
    holder: Message & { options?: Message },
    scope: string,
    options = holder.options,
  ): Piece[] {
    return this.options(options, scope).map(({ number = -1, lines }) => {
      const text = `option ${oneLine(lines).length > WIDEST_OPTION ? lines.join('\n') : oneLine(lines)};`;
      return this.layout.statement([holder, 'options', number], ...text.split('\n'));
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

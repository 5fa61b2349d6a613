import { parseJson } from '../../../runtime/codec/json/text.js';
import { isObject, setMember, visit, type JsonObject } from '../../../runtime/json-value.js';
import { describeError } from '../../../runtime/errors.js';
import type { Report } from '../../diagnostics/report.js';
import type { Place } from '../../diagnostics/source.js';
import type { Places } from '../places.js';
import { annotation, fullName, type ProtoFile, type Protos } from '../protos.js';

type Locate = (...words: string[]) => Place;

const BINDING_KEYS = new Set(
  'service rpc notifications subprotocol channel connecting framing shutdown credentials'.split(' '),
);
const JSON_KEYS = new Set('errors lifecycle extensions cases metadata from_request alias'.split(' '));

/** An annotation's key as YAML spells it. */
function yamlKey(key: string): string {
  return key.replace(/(?<=[a-z])_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}

/** Repeated entries that YAML writes as a map: the entry's key and its value. */
type Tables = Record<string, [key: string, value: string]>;
const MESSAGE_TABLES: Tables = {
  drop: ['member', 'reason'],
  refuse: ['member', 'reason'],
  supply: ['member', 'json'],
};
const FIELD_TABLES: Tables = { values: ['name', 'json'] };
const RPC_TABLES: Tables = { metadata: ['key', 'member'] };

/** Rewrites annotations as the YAML that says the same, so that everything after sees one model. */
class Translator {
  readonly model: JsonObject = {};
  private readonly places: Places;
  private readonly report: Report;

  constructor(places: Places, report: Report) {
    this.places = places;
    this.report = report;
  }

  put(path: string[], value: unknown, place: Place): void {
    let holder = this.model;
    for (const [depth, key] of path.entries()) {
      const isLast = depth === path.length - 1;
      const earlier = Object.hasOwn(holder, key) ? holder[key] : undefined;
      if (isLast && earlier !== undefined && earlier !== value) {
        const details = { key, first: JSON.stringify(earlier), second: JSON.stringify(value) };
        return this.report.add('conflict', place, details, this.places.key(holder, key));
      }
      if (isLast || !isObject(earlier)) {
        setMember(holder, key, isLast ? value : {});
        this.places.set(holder, key, { key: place, value: place });
      }
      holder = holder[key] as JsonObject;
    }
    visit(value, (inner) => {
      for (const key of typeof inner === 'object' && inner ? Object.keys(inner) : [])
        this.places.set(inner!, key, { key: place, value: place });
    });
  }

  rule(path: string[], option: unknown, tables: Tables, locate: Locate): void {
    for (const [key, value] of this.entries(option, locate())) {
      if (Object.hasOwn(tables, key)) this.table([...path, key], value, tables[key]!, locate);
      else if (JSON_KEYS.has(key))
        this.put([...path, yamlKey(key)], this.json(value, locate(key)), locate(key));
      else this.put([...path, yamlKey(key)], key === 'null_is_absent' ? [value].flat() : value, locate(key));
    }
  }

  file({ mapping, index }: ProtoFile): void {
    const locate: Locate = (...words) => index.find(index.declarations.get('')!, ['omcp.mapping', ...words]);
    const entries = this.entries(mapping, locate());
    const binding = entries.find(([key]) => key === 'binding')?.[1];
    const hasSettings = binding !== undefined && entries.some(([key]) => BINDING_KEYS.has(key));
    for (const [key, value] of entries) {
      if (key === 'binding' && hasSettings) continue;
      if (key === 'include' || key === 'encoding') {
        const help = 'the protos are found before their annotations are read: use -I, or a YAML overlay';
        this.report.add('no-effect', locate(key), { what: `\`${key}\``, help });
      } else if (BINDING_KEYS.has(key) && hasSettings)
        this.put(['binding', String(binding), key], value, locate(key));
      else if (key === 'same_as') this.put(['encoding', 'sameAs'], value, locate(key));
      else if (/^(client|server)_envelope$/.test(key))
        this.put(['envelope', key.slice(0, 6)], value, locate(key));
      else if (key !== 'methods') this.rule([], { [key]: value }, MESSAGE_TABLES, locate);
      else this.methods(value, (...words) => locate(key, ...words));
    }
  }

  private methods(entries: unknown, locate: Locate): void {
    const seen = new Set<string>();
    for (const entry of [entries].flat()) {
      const { name, ...rule } = Object.fromEntries(this.entries(entry, locate()));
      if (typeof name !== 'string') {
        const help = 'write `methods: { name: "tools/call" refuse: "why" }`';
        this.report.invalid(locate(), 'an entry of `methods` has no `name`', help);
      } else if (seen.has(name)) {
        const details = { what: `\`${name}\` in \`methods\``, help: 'put all its keys in one entry' };
        this.report.add('repeated-rule', locate(name, name), details, locate(name));
      } else {
        seen.add(name);
        this.rule(['methods', name], rule, {}, (...words) => locate(name, ...words));
      }
    }
  }

  private table(
    path: string[],
    entries: unknown,
    [keyName, valueName]: [string, string],
    locate: Locate,
  ): void {
    const table = path.at(-1)!;
    const seen = new Set<string>();
    for (const entry of [entries].flat()) {
      const { [keyName]: key, [valueName]: value, ...others } = isObject(entry) ? entry : {};
      if (typeof key !== 'string' || value === undefined || Object.keys(others).length > 0) {
        const help = `write \`${table}: { ${keyName}: "…" ${valueName}: "…" }\``;
        this.report.invalid(locate(table), `an entry of \`${table}\` is incomplete`, help);
        continue;
      }
      const place = locate(table, key);
      if (seen.has(key)) {
        const details = { what: `\`${key}\` in \`${table}\``, help: 'keep one of the two entries' };
        this.report.add('repeated-rule', locate(table, key, table, key), details, place);
        continue;
      }
      seen.add(key);
      this.put([...path, key], table === 'supply' ? this.json(value, place) : value, place);
    }
  }

  entries(option: unknown, place: Place): [string, unknown][] {
    if (isObject(option)) return Object.entries(option);
    if (option !== undefined) {
      const help = 'write `= { key: "value" }`, or name one key, as in `(omcp.field).json = "name"`';
      this.report.invalid(place, 'this annotation takes keys and values', help);
    }
    return [];
  }

  private json(text: unknown, place: Place): unknown {
    try {
      return parseJson(String(text), { plainNumbers: true });
    } catch (error) {
      const help = 'write JSON within single quotes, such as \'"private"\' or \'{"a": 1}\'';
      this.report.invalid(place, `this is not JSON text: ${describeError(error)}`, help);
      return {};
    }
  }
}

/** What the annotations say, in the shape of a YAML mapping. Only files that the mapping names set file options. */
export function readAnnotations(protos: Protos, places: Places, report: Report): JsonObject {
  const translator = new Translator(places, report);
  for (const file of protos.files) if (file.isRoot) translator.file(file);
  for (const message of protos.messages) {
    const path = ['messages', fullName(message)];
    const option = annotation(message.parsedOptions, 'message');
    translator.rule(path, option, MESSAGE_TABLES, (...words) => protos.place(message, ...words));
    for (const field of message.fieldsArray) {
      const locate: Locate = (...words) => protos.place(field, ...words);
      const fieldOption = annotation((field.declaringField ?? field).parsedOptions, 'field');
      translator.rule([...path, 'fields', field.name], fieldOption, FIELD_TABLES, locate);
    }
  }
  for (const enumeration of protos.enums) {
    for (const [name, options] of Object.entries(enumeration.valuesOptions ?? {})) {
      const place = protos.place(`${fullName(enumeration)}.${name}`);
      for (const [key, value] of Object.entries(options ?? {})) {
        const inner = /^\(\.?omcp\.value\)\.(.*)/.exec(key)?.[1];
        if (inner === 'json') translator.put(['enums', fullName(enumeration), name], value, place);
        else if (inner) report.add('unknown-key', place, { name: inner, choices: ['json'] });
      }
    }
  }
  for (const rpc of protos.services.flatMap((service) => service.methodsArray)) {
    const locate: Locate = (...words) => protos.place(rpc, ...words);
    const entries = translator.entries(annotation(rpc.parsedOptions, 'rpc'), locate());
    const { method = [], ...rule } = Object.fromEntries(entries);
    if (entries.length > 0 && [method].flat().length === 0) {
      report.invalid(locate(), '`method` is missing', 'add `method: "tools/call"`');
    }
    for (const name of [method].flat().map(String)) {
      translator.put(['methods', name, 'rpc'], rpc.name, locate(name));
      translator.rule(['methods', name], rule, RPC_TABLES, locate);
    }
  }
  return translator.model;
}

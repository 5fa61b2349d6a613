import type protobuf from 'protobufjs';
import { isObject } from '../../../runtime/json-value.js';
import type { Report } from '../../diagnostics/report.js';
import type { Place } from '../../diagnostics/source.js';
import type { ProtoFile } from '../protos.js';
import type { Option, OptionSite } from '../syntax/options.js';
import { declarationOf, ELEMENTS, keysOf, annotationKind, KINDS, type AnnotationKind } from './kinds.js';
import { annotationMeant } from './misspelt.js';

// Reports the annotations that nothing would read. protoc refuses most of them, but it may never see these files.

/**
 * Finds an extension that is a copy of one of our annotations in another package. Its rules would be ignored in
 * silence.
 */
function isCopyOfOurs({ name, id }: protobuf.Field): boolean {
  return KINDS.some((kind) => kind === name && declarationOf(kind).id === id);
}

/** Whether an option's name leads, from the file's package, to one of `extensions`, given by their full names. */
function isDeclared({ name }: Option, file: ProtoFile, extensions: string[]): boolean {
  const ending = name.replace(/^\(\.?(.*)\)$/, '.$1');
  const own = file.package ? `.${file.package}.` : '.';
  return extensions.some((extension) => {
    const scope = `${extension.slice(0, -ending.length)}.`;
    return name !== ending && extension.endsWith(ending) && (own.startsWith(scope) || scope.startsWith(own));
  });
}

/**
 * Whether an imported file's `(omcp.mapping)` is a separate mapping, with no rule that the importer might expect to
 * apply.
 */
function isSafeToImport(mapping: unknown): boolean {
  if (!isObject(mapping) || mapping.name === undefined) return false;
  return [mapping, mapping.methods].flat().every((rule) => !isObject(rule) || !(rule.refuse ?? rule.drop));
}

class FileChecker {
  private readonly file: ProtoFile;
  private readonly report: Report;

  constructor(file: ProtoFile, report: Report) {
    this.file = file;
    this.report = report;
  }

  site({ element, options }: OptionSite, others: string[], hasMissingImports: boolean): void {
    const wanted = KINDS.find((kind) => ELEMENTS[kind] === element);
    const given = new Map<string, Option>();
    for (const option of options) {
      const kind = annotationKind(option.name);
      if (kind && kind === wanted) this.annotation(option, kind, given);
      else if (kind)
        this.report.add('misplaced-annotation', this.place(option), {
          name: option.name,
          where: `on this ${element}`,
          help: `move it to the ${ELEMENTS[kind]} that it is about${wanted ? `, or write \`(omcp.${wanted})\`` : ''}`,
        });
      else {
        const meant = annotationMeant(option, wanted, hasMissingImports);
        const name =
          option.name.startsWith('(') || !option.path ? option.name : `${option.name}.${option.path}`;
        const belongsOn = meant?.kind && meant.kind !== wanted ? ELEMENTS[meant.kind] : undefined;
        if (meant && !isDeclared(option, this.file, others))
          this.report.add('unknown-annotation', this.place(option), { name, ...meant, belongsOn });
      }
    }
  }

  /** `given` has the earlier options of the declaration, by each path that they set. */
  private annotation(option: Option, kind: AnnotationKind, given: Map<string, Option>): void {
    const { file, report } = this;
    if (kind === 'mapping' && !file.isRoot && !isSafeToImport(file.mapping) && given.size === 0)
      report.add('misplaced-annotation', this.place(option), {
        name: option.name,
        where: 'in a file that is only imported',
        help: 'move its rules into the mapping, or name this file under `encoding`. If it is a mapping of its own, move the messages that both use into a third file',
      });

    const steps = option.path ? option.path.split('.') : [];
    let field: protobuf.Field | undefined = declarationOf(kind);
    let label = `(omcp.${kind})`;
    for (const step of steps) {
      if (field && (field.repeated || !keysOf(field))) {
        const help = `write \`${label} = ${keysOf(field) ? `{ ${step}: … }\`, with all the keys of the entry` : '…`'}`;
        const problem = `\`${label}\` ${keysOf(field) ? 'is a list, so `.' + step + '` does not say which entry is meant' : 'has no keys'}`;
        return report.invalid(this.place(option), problem, help);
      }
      if (!given.has(label)) given.set(label, option);
      field = field && keysOf(field)!.get(step);
      label += `.${step}`;
    }
    if (steps.length === 0 && !isObject(option.value)) {
      const help = `write \`${label} = { key: "value" }\`, or name one key, as in \`${label}.${[...keysOf(field!)!.keys()][0]} = …\``;
      report.invalid(this.place(option), 'this annotation takes keys and values', help);
    }
    this.value(option, label, field, option.value, given);
  }

  private value(
    option: Option,
    label: string,
    field: protobuf.Field | undefined,
    value: unknown,
    given: Map<string, Option>,
  ): void {
    // An unknown key is reported later, with the keys that there are.
    if (!field) return;
    const earlier = given.get(label);
    const keys = keysOf(field);
    if (!field.repeated && (earlier || Array.isArray(value))) {
      const help = keys ? 'put all its keys in one `{ … }`' : 'it takes one value: keep one';
      const related = earlier && earlier !== option ? this.place(earlier) : undefined;
      return this.report.add('repeated-rule', this.place(option), { what: `\`${label}\``, help }, related);
    }
    given.set(label, option);
    for (const entry of keys ? [value].flat().filter(isObject) : []) {
      const within = field.repeated ? new Map<string, Option>() : given;
      for (const [key, inner] of Object.entries(entry))
        this.value(option, `${label}.${key}`, keys!.get(key), inner, within);
    }
  }

  private place({ offset, length }: Option): Place {
    return this.file.index.source.at(offset, length);
  }
}

export function checkAnnotations(files: ProtoFile[], hasMissingImports: boolean, report: Report): void {
  const others = files
    .flatMap(({ extensions }) => extensions)
    .filter(({ field }) => !isCopyOfOurs(field))
    .map(({ field, scope }) => `${scope.fullName}.${field.name}`);
  for (const file of files) {
    const checker = new FileChecker(file, report);
    for (const site of file.optionSites) checker.site(site, others, hasMissingImports);
  }
}

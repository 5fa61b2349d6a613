// Checks a mapping against its JSON Schema, and rewords the validator's errors for the author.

import { createRequire } from 'node:module';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { packagePath } from '../../runtime/package-path.js';
import type { Report } from '../diagnostics/report.js';
import { suggest } from '../diagnostics/suggest.js';
import type { Places } from './places.js';

interface SchemaPart {
  type?: string;
  description?: string;
  properties?: Record<string, SchemaPart>;
  anyOf?: SchemaPart[];
}

const validator: ValidateFunction = createRequire(import.meta.url)(
  packagePath('dist/spec/validate-mapping.cjs'),
);

const TYPE_NAMES: Record<string, string> = {
  object: 'keys with values',
  array: 'a list',
  string: 'text',
  boolean: 'true or false',
  integer: 'an integer',
  number: 'a number',
};

function isOtherType({ params, data }: ErrorObject): boolean {
  return (
    typeof data === 'object' || (typeof data === 'string' && typeof params.allowedValues[0] !== 'string')
  );
}

/** Keeps the most specific errors for each value. The validator also reports every branch of an `anyOf` that failed. */
function telling(errors: ErrorObject[]): ErrorObject[] {
  const weight = (error: ErrorObject): number => {
    if (error.keyword === 'anyOf' || error.keyword === 'propertyNames') return 0;
    return error.keyword === 'type' ? 1 : error.keyword === 'enum' && isOtherType(error) ? 0.5 : 2;
  };
  const isOutdone = (error: ErrorObject, index: number): boolean =>
    errors.some((other, otherIndex) => {
      if (other.instancePath.startsWith(`${error.instancePath}/`)) return weight(error) < 2;
      if (other.instancePath !== error.instancePath) return false;
      return (
        weight(other) > weight(error) || (weight(error) === 1 && weight(other) === 1 && otherIndex < index)
      );
    });
  return errors.filter((error, index) => weight(error) > 0 && !isOutdone(error, index));
}

/** The fix for a `drop` or `refuse`, or an entry of one, whose reason is missing. */
function askForReason({ type }: SchemaPart, keys: string[]): string | undefined {
  const isReason = type === 'string' && keys.slice(-2).some((key) => key === 'drop' || key === 'refuse');
  return isReason
    ? 'write the reason, such as `not offered`, for the document and for error messages; or remove the rule'
    : undefined;
}

function explain(error: ErrorObject, name: string, keys: string[]): { problem: string; help: string } {
  const { keyword, params, data } = error;
  const schema = error.parentSchema as SchemaPart;
  const help = schema.description ?? 'see the language reference, spec/language.md';
  const reasonHelp = askForReason(schema, keys);
  switch (keyword) {
    case 'required': {
      const missing = params.missingProperty as string;
      return {
        problem: `\`${missing}\` is missing`,
        help: `add it. ${schema.properties?.[missing]?.description ?? ''}`,
      };
    }
    case 'enum':
      return {
        problem: `${JSON.stringify(data)} is not allowed for ${name}`,
        help: suggest(String(data), (params.allowedValues as unknown[]).map(String)),
      };
    case 'type': {
      const needsQuotes = params.type === 'string' && typeof data !== 'object';
      const problem = `${name} ${data === null ? 'is empty, and ' : ''}should be ${TYPE_NAMES[params.type as string]}`;
      return { problem, help: reasonHelp ?? (needsQuotes ? 'put it in quotes' : help) };
    }
    case 'pattern':
      return { problem: `${JSON.stringify(data)} does not match ${params.pattern}`, help };
    case 'minLength':
    case 'minItems':
    case 'minProperties':
      return {
        problem: `${name} is empty`,
        help: reasonHelp ?? `fill it in, or remove it. ${schema.description ?? ''}`.trim(),
      };
    case 'uniqueItems':
      return { problem: `${name} lists something twice`, help: 'remove the repeat' };
    default:
      return { problem: `${name} is too long, or has too many entries`, help };
  }
}

/** Checks a model against mapping.schema.json. A `partial` one may lack what another front end gives. */
export function validate(model: unknown, places: Places, report: Report, partial: boolean): void {
  if (validator(model)) return;
  const errors = telling(validator.errors!);
  for (const error of errors) {
    // A value may have several forms, as `encoding` has. Each form then objects to the keys of the others.
    const forms = errors
      .filter(
        ({ keyword, instancePath }) =>
          keyword === 'additionalProperties' && instancePath === error.instancePath,
      )
      .map(({ parentSchema }) => parentSchema as SchemaPart);
    if (error.keyword === 'required' && forms.some((form) => form !== error.parentSchema)) continue;
    if (partial && error.keyword === 'required' && error.instancePath === '') continue;
    const path = error.instancePath.split('/').slice(1);
    const keys = path.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const walk = (steps: string[]): object => steps.reduce((at, key) => (at as never)[key], model as object);
    const key = keys.at(-1);
    const holder = key === undefined ? undefined : walk(keys.slice(0, -1));
    if (error.keyword === 'additionalProperties') {
      const name = error.params.additionalProperty as string;
      const choices = [...new Set(forms.flatMap(({ properties }) => Object.keys(properties!)))];
      if (!choices.includes(name)) report.add('unknown-key', places.key(walk(keys), name), { name, choices });
      else
        report.invalid(
          places.key(holder, key),
          `\`${choices.join('` and `')}\` cannot both be given`,
          'keep one of them',
        );
      continue;
    }
    const name = key === undefined ? 'the mapping' : `\`${keys.findLast((step) => !/^\d+$/.test(step))}\``;
    const atValue = error.keyword === 'required' ? places.key(holder, key) : places.value(holder, key ?? '');
    const place = error.propertyName === undefined ? atValue : places.key(walk(keys), error.propertyName);
    report.add('invalid-value', place, explain(error, name, keys));
  }
}

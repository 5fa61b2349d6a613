import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { describeError, UsageError } from '../../runtime/errors.js';
import { packagePath } from '../../runtime/package-path.js';
import { breakingChanges } from '../breaking/index.js';
import { migratePlan } from '../ir/migrate.js';
import { loadMapping } from '../pipeline/load.js';
import { PLAN_SCHEMA, type Plan } from '../ir/plan.js';
import { count } from '../../runtime/count.js';
import { Exit } from './exit.js';

function readPublished(path: string): Plan {
  const text = new TextDecoder().decode(readFileSync(path));
  let published: object;
  try {
    published = JSON.parse(text) ?? {};
  } catch (error) {
    throw new UsageError(`${path} is not JSON: ${describeError(error)}`);
  }
  const unusable = (problem: string): UsageError =>
    new UsageError(`${path} is not a published mapping.json: ${problem}`);
  let plan: Plan;
  try {
    plan = migratePlan(published);
  } catch (error) {
    throw unusable(error instanceof TypeError ? 'parts of it are missing' : describeError(error));
  }
  const validate = new Ajv({ strict: false }).compile<Plan>(
    JSON.parse(readFileSync(packagePath('spec', PLAN_SCHEMA), 'utf8')),
  );
  if (validate(plan)) return plan;
  const [{ instancePath = '', message = '' } = {}] = validate.errors ?? [];
  throw unusable(`${instancePath || 'it'} ${message}`);
}

export async function runBreaking(argv: { old: string; new: string; include?: string[] }): Promise<number> {
  const planOf = async (mapping: string): Promise<Plan> =>
    /\.json$/i.test(mapping) ? readPublished(mapping) : (await loadMapping(mapping, argv.include)).plan;
  const changes = breakingChanges(await planOf(argv.old), await planOf(argv.new));
  for (const { kind, subject, problem } of changes) console.log(`${kind}: ${subject}: ${problem}`);
  console.log(changes.length > 0 ? count(changes.length, 'breaking change') : 'no breaking changes');
  return changes.length > 0 ? Exit.findings : Exit.fine;
}

// Words the diagnostics for rules that do nothing.

import { memberAt } from '../../../runtime/mcp/message.js';
import type { Report } from '../../diagnostics/report.js';
import type { Place } from '../../diagnostics/source.js';
import type { Model } from '../../read/mapping.js';

/**
 * A rule is given by its path in the mapping, such as `['drop', '**.icons']`. `init` uses that path to remove it from a
 * draft.
 */
export class UnusedRuleReporter {
  private readonly model: Model;
  private readonly report: Report;

  constructor(model: Model, report: Report) {
    this.model = model;
    this.report = report;
  }

  /** The rule names something that the wire does not have. */
  unused(path: string[], help: string, isHarmless = false): void {
    this.report.add('unused-rule', this.place(path), { name: path.at(-1)!, help, path, isHarmless });
  }

  /** The rule names something real, but the plan would be the same without it. */
  noEffect(path: string[], help: string, what = `\`${path.at(-1)}\``, isHarmless = false): void {
    this.report.add('no-effect', this.place(path), { what, help, path, isHarmless });
  }

  /** A `drop` of what is under `refuse` as well. */
  alsoRefused(path: string[]): void {
    this.noEffect(path, 'it is under `refuse` too: keep one of the two', `\`drop\` of \`${path.at(-1)}\``);
  }

  /** Whether a rule is an annotation in a .proto without `(omcp.mapping)`. Another mapping of that file may need it. */
  isShared(path: string[]): boolean {
    const { source } = this.place(path);
    return this.model.protos!.files.some(
      ({ index, mapping }) => index.source === source && mapping === undefined,
    );
  }

  place(path: string[]): Place {
    const { mapping, places } = this.model;
    return places.key(memberAt(mapping, ...path.slice(0, -1)) as object, path.at(-1));
  }
}

// What every step of planning is given.

import type { Catalogue } from '../../runtime/mcp/catalogue/types.js';
import type { Report } from '../diagnostics/report.js';
import type { Model } from '../read/mapping.js';
import type { UnusedRuleReporter } from './unused-rules/report.js';

export interface PlanInput extends Pick<Model, 'mapping' | 'places' | 'protos'> {
  /** MCP's methods and types in the mapping's revisions, with its extensions. */
  catalogue: Catalogue;
  report: Report;
  /** Adds to `report` the rules that do nothing. */
  reporter: UnusedRuleReporter;
}

import { loadCatalogue } from '../../runtime/mcp/catalogue/load.js';
import { REVISIONS } from '../../runtime/mcp/era.js';

/** The methods and types of every revision, since a draft does not yet know which revisions its protos are for. */
export const CATALOGUE = loadCatalogue(REVISIONS);

import { errorCodeIn, LAST_LEGACY_REVISION, MODERN_REVISION } from '../../../runtime/mcp/era.js';
import { ErrorCode } from '../../../runtime/mcp/message.js';
import type { ErrorTables } from '../../ir/calls.js';
import { STATUS_NAMES, WIRE_FAILURES } from '../../ir/statuses.js';
import { code, table } from './markdown.js';

/** The status with which a server ends a call, for each JSON-RPC code. */
export function toStatusTable({ toStatus }: ErrorTables): string {
  const { '*': other, ...listed } = toStatus;
  const rows = Object.entries(listed).map(([number, status]) => [number, code(STATUS_NAMES[status]!)]);
  return table(['Code', 'Status'], [...rows, ['any other', code(other ? STATUS_NAMES[other]! : 'UNKNOWN')]]);
}

/** The JSON-RPC code that a client makes of each status but OK. */
export function fromStatusTable({ fromStatus }: ErrorTables): string {
  const rows = STATUS_NAMES.map((name, status) => {
    const failure = status in fromStatus ? undefined : WIRE_FAILURES[name];
    const number = fromStatus[status] ?? (failure === 'timeout' ? ErrorCode.timeout : ErrorCode.internal);
    const note = failure ? 'A failure of the wire.' : '';
    return [code(name), String(number), String(errorCodeIn(MODERN_REVISION, number)), note];
  });
  const header = ['Status', `Code up to ${LAST_LEGACY_REVISION}`, `Code from ${MODERN_REVISION}`, 'Notes'];
  return table(header, rows.slice(1));
}

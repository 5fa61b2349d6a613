export const Exit = { fine: 0, findings: 1, wrongUse: 2 } as const;

/** The command was called wrongly. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

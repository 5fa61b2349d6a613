export const Exit = { fine: 0, findings: 1, wrongUse: 2 } as const;

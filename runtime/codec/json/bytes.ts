/** Whether any of four bytes is a quote, a backslash or a control character. */
export function hasSpecialByte(word: number): boolean {
  // Subtracting borrows into a byte's top bit only if that byte was below what is taken from it.
  const below =
    ((word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word;
  return (below & 0x80808080) !== 0;
}

/** A run of a frame's bytes, and what it says. */
export interface Annotation {
  start: number;
  end: number;
  depth: number;
  text: string;
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(' ');
}

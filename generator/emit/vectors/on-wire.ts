import type { Frame } from '../../../runtime/codec/codec.js';

/** A frame as a vector has it, with its bytes as base64. */
export type SpeltFrame = Partial<Omit<Frame, 'bytes' | 'parts'>> & { frame: string; parts?: string[] };

export function onWire({ bytes, parts, ...others }: Omit<Frame, 'route'>): SpeltFrame {
  const spell = (each: Uint8Array): string => Buffer.from(each).toString('base64');
  return { ...others, frame: spell(bytes), parts: parts?.map(spell) };
}

import type { Readable } from 'node:stream';
import { tooLarge } from '../../limits.js';

/** A whole body. Past the limit it rejects at once, and keeps nothing more. */
export function readBody(stream: Readable, declared: unknown, limit: number): Promise<Buffer> {
  if (Number(declared) > limit) return Promise.reject(tooLarge(Number(declared), limit));
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const take = (chunk: Buffer): void => {
      if ((size += chunk.length) <= limit) return void chunks.push(chunk);
      chunks.length = 0;
      stream.off('data', take);
      reject(tooLarge(undefined, limit));
    };
    stream.on('data', take).on('error', reject);
    stream.on('end', () => resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)));
  });
}

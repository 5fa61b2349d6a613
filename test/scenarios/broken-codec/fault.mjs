import { vi } from 'vitest';
import { Reader } from '../../../dist/runtime/codec/protobuf/reader.js';

/** No mapping is known to give a broken codec, so this breaks the runtime: every string is read wrongly. */
export function inject() {
  const { string } = Reader.prototype;
  vi.spyOn(Reader.prototype, 'string').mockImplementation(function () {
    return `${string.call(this)}!`;
  });
}

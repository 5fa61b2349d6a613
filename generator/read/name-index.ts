import type protobuf from 'protobufjs';
import { addTo } from './collections.js';

/** Finds declarations by a name that may lack its package, as `Tool` does for `acme.v1.Tool`. */
export class NameIndex<T extends protobuf.ReflectionObject> {
  readonly all: T[];
  private readonly byLastPart = new Map<string, T[]>();

  constructor(all: T[]) {
    this.all = all;
    for (const object of all) addTo(this.byLastPart, object.name, object);
  }

  /** The declarations whose full name is `name`, or else ends in it. The author's own come before well-known types. */
  find(name: string): T[] {
    const dotted = name.startsWith('.') ? name : `.${name}`;
    const namesakes = this.byLastPart.get(dotted.split('.').at(-1)!) ?? [];
    const exact = namesakes.filter((object) => object.fullName === dotted);
    if (exact.length > 0) return exact;
    const endings = namesakes.filter((object) => object.fullName.endsWith(dotted));
    const own = endings.filter((object) => !object.fullName.startsWith('.google.protobuf.'));
    return own.length > 0 ? own : endings;
  }
}

import type { Message } from '@bufbuild/protobuf';
import type { FileDescriptorProto, SourceCodeInfo_Location } from '@bufbuild/protobuf/wkt';
import { schemaOf } from './library.js';

export interface PrintedLine {
  text: string;
  /** The line of the author's file that it stands for, counted from 1. */
  origin?: number;
}

/** A printed declaration, with its comments. */
export type Piece = PrintedLine[];

/** A descriptor, one of its fields such as `[file, 'syntax']`, or something in that, such as `[file, 'dependency', 0]`. */
export type DescriptorPath = [descriptor: Message, field?: string, ...deeper: number[]];

const BLANK: PrintedLine = { text: '' };

function commentLines(comment: string): PrintedLine[] {
  const lines = comment === '' ? [] : comment.trimEnd().split(/\r\n?|\n/);
  return lines.map((line) => ({ text: `//${line}`.trimEnd() }));
}

function originOf(piece: Piece): number {
  return piece.find(({ origin }) => origin)?.origin ?? 0;
}

/** Joins declarations, with a blank line around each that takes several lines. */
export function joinPieces(pieces: Piece[]): PrintedLine[] {
  const filled = pieces.filter((piece) => piece.length > 0);
  const lines = filled.flatMap((piece, index) =>
    index > 0 && (piece.length > 1 || filled[index - 1]!.length > 1) ? [BLANK, ...piece] : piece,
  );
  return lines.filter(({ text }, index) => text !== '' || lines[index - 1]?.text);
}

/** As the author had them, if the descriptor has source info. */
export function inSourceOrder(pieces: Piece[]): Piece[] {
  return pieces.toSorted((a, b) => originOf(a) - originOf(b));
}

/** Lays out the declarations of one file, with the comments of its source info. */
export class Layout {
  private readonly locations = new Map<string, SourceCodeInfo_Location>();
  /** Source info names a descriptor by the field numbers and indexes that lead to it. */
  private readonly paths = new Map<Message, number[]>();

  constructor(file: FileDescriptorProto) {
    if (file.sourceCodeInfo) this.notePaths(file, []);
    for (const location of file.sourceCodeInfo?.location.toReversed() ?? []) {
      this.locations.set(location.path.join(), location);
      // An option that is set one key at a time has only the locations of those keys.
      this.locations.set(`${location.path.slice(0, -1).join()} within`, location);
    }
  }

  /** A declaration that ends in `;`. */
  statement(subject: DescriptorPath, ...texts: string[]): Piece {
    const { before, origin, trailing } = this.around(subject);
    const lines = texts.map((text) => ({ text, origin }));
    if (trailing.length === 1) lines.at(-1)!.text += ` ${trailing[0]!.text}`;
    return [...before, ...lines, ...(trailing.length > 1 ? [...trailing, BLANK] : [])];
  }

  block(subject: DescriptorPath | undefined, head: string, members: Piece[]): Piece {
    const { before, origin, trailing } = this.around(subject);
    const body = joinPieces([trailing.length > 0 ? [...trailing, BLANK] : [], ...members]);
    if (body.at(-1)?.text === '') body.pop();
    if (body.length === 0) return [...before, { text: `${head} {}`, origin }];
    const indented = body.map((line) => ({ ...line, text: line.text && `  ${line.text}` }));
    return [...before, { text: `${head} {`, origin }, ...indented, { text: '}' }];
  }

  private notePaths(descriptor: Message, path: number[]): void {
    this.paths.set(descriptor, path);
    for (const { localName, number, fieldKind, message } of schemaOf(descriptor).fields)
      if (fieldKind === 'list' && message)
        for (const [index, item] of (Reflect.get(descriptor, localName) as Message[]).entries())
          this.notePaths(item, [...path, number, index]);
  }

  private locationOf([descriptor, field, ...deeper]: DescriptorPath): SourceCodeInfo_Location | undefined {
    const inside = field === undefined ? [] : [schemaOf(descriptor).field[field]!.number, ...deeper];
    const path = this.paths.get(descriptor)?.concat(inside).join();
    return path === undefined
      ? undefined
      : (this.locations.get(path) ?? this.locations.get(`${path} within`));
  }

  private around(subject?: DescriptorPath): {
    before: PrintedLine[];
    origin?: number;
    trailing: PrintedLine[];
  } {
    const location = subject && this.locationOf(subject);
    if (!location) return { before: [], trailing: [] };
    const detached = location.leadingDetachedComments.flatMap((comment) => [...commentLines(comment), BLANK]);
    return {
      before: [...detached, ...commentLines(location.leadingComments)],
      origin: location.span[0]! + 1,
      trailing: commentLines(location.trailingComments),
    };
  }
}

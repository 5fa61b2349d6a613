#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { CodeGeneratorRequest } from '@bufbuild/protobuf/wkt';
import { packagePath } from '../../runtime/package-path.js';
import { generate } from '../pipeline/plugin.js';
import { library } from '../read/descriptors/library.js';
import { Exit } from './exit.js';

const USAGE =
  'protoc-gen-omcp is a plugin, and reads a request from protoc or buf on stdin. Run it as `protoc --omcp_out=DIR FILE.proto`.';

const {
  CodeGeneratorRequestSchema,
  CodeGeneratorResponse_Feature: Feature,
  CodeGeneratorResponseSchema,
  create,
  Edition,
  fromBinary,
  toBinary,
} = library();

async function readRequest(): Promise<CodeGeneratorRequest | undefined> {
  if (process.argv.length > 2 || process.stdin.isTTY) return undefined;
  try {
    const request = fromBinary(CodeGeneratorRequestSchema, await buffer(process.stdin));
    return request.fileToGenerate.length > 0 ? request : undefined;
  } catch {
    return undefined;
  }
}

const request = await readRequest();
if (request) {
  const { notes, ...result } = await generate(request);
  const response = create(CodeGeneratorResponseSchema, {
    ...result,
    supportedFeatures: BigInt(Feature.PROTO3_OPTIONAL | Feature.SUPPORTS_EDITIONS),
    minimumEdition: Edition.EDITION_PROTO2,
    maximumEdition: Edition.EDITION_2024,
  });
  process.stderr.write(notes);
  process.stdout.write(toBinary(CodeGeneratorResponseSchema, response));
} else if (process.argv[2] === '--version') {
  console.log(JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version);
} else {
  console.error(USAGE);
  process.exitCode = Exit.wrongUse;
}

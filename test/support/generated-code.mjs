import { join } from 'node:path';
import ts from 'typescript';
import { ROOT, run } from './processes.mjs';

const STRICTEST = [
  '--noUnusedLocals',
  '--noPropertyAccessFromIndexSignature',
  '--noUncheckedIndexedAccess',
  '--exactOptionalPropertyTypes',
  '--erasableSyntaxOnly',
  '--declaration',
];

/** What the compiler says of `files` under its strictest settings. */
export function typeErrors(cwd, files) {
  const always = '--noEmit --strict --skipLibCheck --module nodenext --types node'.split(' ');
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  return run(process.execPath, [tsc, ...always, ...STRICTEST, ...files], { cwd }).stdout;
}

const isNot = (node) => ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.ExclamationToken;

function hasNegation(node) {
  if (ts.isParenthesizedExpression(node)) return hasNegation(node.expression);
  if (ts.isConditionalExpression(node))
    return [node.condition, node.whenTrue, node.whenFalse].some(hasNegation);
  if (!ts.isBinaryExpression(node)) return isNot(node);
  const isUnequal = node.operatorToken.kind === ts.SyntaxKind.ExclamationEqualsEqualsToken;
  return isUnequal || hasNegation(node.left) || hasNegation(node.right);
}

/** Each double negation, `any` and `@ts-` comment in TypeScript. */
export function blemishes(code) {
  const found = code.match(/^\s*\/\/\s*@ts-.*/gm) ?? [];
  const file = ts.createSourceFile('code.ts', code, ts.ScriptTarget.Latest);
  const look = (node) => {
    if (node.kind === ts.SyntaxKind.AnyKeyword || (isNot(node) && hasNegation(node.operand)))
      found.push(node.getText(file));
    ts.forEachChild(node, look);
  };
  look(file);
  return [...found];
}

import { readFileSync } from 'node:fs';
import Handlebars from 'handlebars';
import { packagePath } from '../../runtime/package-path.js';

const compiled = new Map<string, Handlebars.TemplateDelegate>();

export function templateText(name: string): string {
  return readFileSync(packagePath('templates', name), 'utf8');
}

/** Fills in `templates/NAME.hbs`. Nothing is escaped here: the view has already done so, for the right language. */
export function render(name: string, view: object): string {
  if (!compiled.has(name))
    compiled.set(name, Handlebars.compile(templateText(`${name}.hbs`), { noEscape: true }));
  return compiled.get(name)!(view);
}

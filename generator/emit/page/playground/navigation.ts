function textOf(heading: Element): string {
  let text = heading.textContent ?? '';
  let next: Element | null = heading;
  while ((next = next.nextElementSibling) && !/^H[1-3]$/.test(next.tagName)) text += ` ${next.textContent}`;
  return text.toLowerCase();
}

/** Narrows the navigation to the sections that hold every word typed. */
export function startSearch(): void {
  const input = document.querySelector<HTMLInputElement>('#search')!;
  const sections = [...document.querySelectorAll<HTMLAnchorElement>('nav li a')].map((link) => ({
    link,
    text: textOf(document.getElementById(link.hash.slice(1))!),
  }));
  const shown = (): HTMLAnchorElement[] =>
    sections.flatMap(({ link }) => (link.parentElement!.hidden ? [] : link));
  input.addEventListener('input', () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const { link, text } of sections)
      link.parentElement!.hidden = !words.every((word) => text.includes(word));
    document.querySelector<HTMLElement>('#no-match')!.hidden = shown().length > 0;
  });
  input.addEventListener('keydown', ({ key }) => {
    const byTitle = shown().find((link) => link.text.toLowerCase().includes(input.value.toLowerCase()));
    if (key === 'Enter') (byTitle ?? shown()[0])?.click();
  });
}

export function startControls(): void {
  const { dataset } = document.documentElement;
  document.querySelector('#theme')!.addEventListener('click', () => {
    const isDark = dataset.theme
      ? dataset.theme === 'dark'
      : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = isDark ? 'light' : 'dark';
  });
  const menu = document.querySelector('#menu')!;
  const show = (isOpen: boolean): void =>
    menu.setAttribute('aria-expanded', String(document.body.classList.toggle('menu-open', isOpen)));
  menu.addEventListener('click', () => show(!document.body.classList.contains('menu-open')));
  document.querySelector('nav ul')!.addEventListener('click', () => show(false));
}

import axe from 'axe-core';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { describeNeeding } from '../support/needs.ts';
import { openScene, pagesOf } from './scene.ts';

describeNeeding('chromium', 'every page', () => {
  let browser: Browser;
  let scene: Awaited<ReturnType<typeof openScene>>;
  let page: Page;
  beforeAll(async () => {
    [browser, scene] = [await launchBrowser(), await openScene()];
    page = await scene.site.visit(browser, 'lead1');
  });
  afterAll(async () => {
    await browser.close();
    await scene.site.close();
  });

  test.for([
    { colorScheme: 'light', width: 1280 },
    { colorScheme: 'dark', width: 375 },
  ] as const)(
    'fits $width px in $colorScheme, with no axe-core finding and no script or policy error',
    async ({ colorScheme, width }) => {
      const faults: string[] = [];
      page.on('pageerror', ({ message }) => faults.push(message));
      page.on(
        'console',
        (line) => /Content Security Policy|404/.test(line.text()) && faults.push(line.text()),
      );
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      for (const [name, url] of Object.entries(pagesOf(scene))) {
        await page.goto(name === 'history' ? `${url}?status=rejected` : url);
        if (name === 'inbox') await page.getByLabel('Select all').check();
        if (name === 'review') await page.getByText('Edit before approving').click();
        const { violations } = await page.evaluate<axe.AxeResults>(
          `${axe.source}; axe.run({ preload: false, resultTypes: ['violations'] })`,
        );
        faults.push(...violations.map(({ id, nodes }) => `${name}: ${id} at ${nodes[0]?.html}`));
        if (await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
          faults.push(`${name}: scrolls sideways`);
      }
      expect(faults).toEqual([]);
    },
  );

  test('draws a fact named diff line by line, in colour', async () => {
    await page.goto(pagesOf(scene).diff);
    expect(await page.locator('.diff .removed').allInnerTexts()).toEqual([
      '-  replicas: 4',
      '-  image: checkout:2.13.1',
    ]);
    const colours = await page.evaluate(
      `['.added', '.removed', '.heading'].map((kind) => getComputedStyle(document.querySelector('.diff ' + kind)).backgroundColor)`,
    );
    expect(new Set(colours as string[]).size).toBe(3);
  });
});

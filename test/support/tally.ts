import type { Reporter, TestModule } from 'vitest/node';

/** Ends the run by naming each skipped test with its remedy, and with one plain line of counts. */
export default class Tally implements Reporter {
  onTestRunEnd(modules: readonly TestModule[], errors: readonly unknown[]) {
    const inState = (state: 'passed' | 'failed' | 'skipped') =>
      modules.flatMap((module) => [...module.children.allTests(state)]);
    const skipped = inState('skipped');
    for (const { fullName } of skipped.filter((test) => test.fullName.includes('[needs ')))
      console.log(`skipped: ${fullName}`);
    const broken =
      errors.length +
      modules.filter((module) => !module.ok() && [...module.children.allTests('failed')].length === 0).length;
    console.log(
      `${inState('passed').length} passed, ${inState('failed').length + broken} failed${skipped.length ? `, ${skipped.length} skipped` : ''}`,
    );
  }
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { simpleParser } from 'mailparser';
import { CLI, cleanEnv, type Deployment } from '../test/support/deployment.ts';
import { eventually } from '../test/support/eventually.ts';
import { Driver, medianMs, type Notices } from './driver.ts';
import type { Run } from './report.ts';
import { copyCalls } from './seed.ts';
import { startHoldpoint } from './systems.ts';

/** The customer whose total a tenth of the past counts towards. */
const REGULAR = 'customer-1';
const REPORT_PEAK = `--import=data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;

/** The same requests against a store with a short past and a long one. */
export async function history({ quick, progress, record }: Run, notices: Notices): Promise<void> {
  const [few, many] = quick ? [5000, 50_000] : [100_000, 1_000_000];
  const system = await startHoldpoint(notices.url);
  const { deployment } = system;
  const driver = new Driver(system, notices);

  // Of every ten calls one was reviewed, one was an allowed refund, and eight were reads.
  const reviewed = await driver.ask();
  await driver.decide(reviewed);
  const originals = [
    reviewed,
    (await driver.submit('issue_refund', 1, REGULAR)).id,
    ...Array(8).fill((await driver.submit('lookup_order')).id),
  ];
  for (const id of originals) await driver.result(id);
  const cookie = await signIn(deployment);

  async function measureAt(from: number, calls: number): Promise<Record<string, number>> {
    progress(`${calls} ended calls: copying and chaining`);
    await deployment.signal('SIGTERM');
    copyCalls(join(deployment.dir, '.holdpoint/holdpoint.db'), originals, from, calls);
    const audit = await exportAndVerify(deployment, () =>
      progress(`${calls} ended calls: exporting and verifying`),
    );
    await deployment.start();

    const page = (path: string) => async () => {
      const reply = await fetch(deployment.url + path, { headers: { cookie }, redirect: 'error' });
      if (!(await reply.text()).includes('Refund on')) throw new Error(`${path} lists no call.`);
    };
    const opened: string[] = [];
    const submit = async (): Promise<number> =>
      opened.push((await driver.submit('issue_refund', 90_000, REGULAR)).id);
    const times = {
      'submission with totals': await medianMs(61, submit, 150),
      inbox: await medianMs(101, page('/inbox')),
      "the inbox's history": await medianMs(101, page('/inbox/calls')),
      'filtered list': await medianMs(101, () =>
        driver.send('/v1/calls?tool=issue_refund&status=succeeded&decidedBy=lead1', system.personKey),
      ),
    };
    for (const id of opened) await driver.send(`/v1/calls/${id}/cancel`, system.agentKey, {});
    return { ...times, ...audit };
  }

  const [before, after] = [await measureAt(0, few), await measureAt(few, many)];
  for (const [name, value] of Object.entries(after)) {
    record(`${many} ended: ${name}`, value, name.includes('memory') ? 'MB' : 'ms');
    record(`${many} against ${few} ended: ${name}`, value / (before[name] as number), '×', { atMost: 1.5 });
  }
  await driver.close();
}

async function signIn(deployment: Deployment): Promise<string> {
  await fetch(`${deployment.url}/sign-in`, {
    method: 'POST',
    body: new URLSearchParams({ email: 'lead1@example.com' }),
  });
  const name = await eventually(() =>
    readdirSync(join(deployment.dir, '.holdpoint/mail')).find((it) => it.endsWith('.eml')),
  );
  const [link = ''] =
    /http\S+/.exec((await simpleParser(deployment.read(`.holdpoint/mail/${name}`))).text) ?? [];
  const reply = await fetch(link, { method: 'POST', body: new URLSearchParams(), redirect: 'manual' });
  return reply.headers
    .getSetCookie()
    .map((cookie) => cookie.split(';')[0])
    .join('; ');
}

async function exportAndVerify(deployment: Deployment, chained: () => void): Promise<Record<string, number>> {
  await deployment.cli(['audit', 'checkpoint']);
  chained();
  const peakOf = async (command: string): Promise<number> => {
    const child = spawn('sh', ['-c', `"$0" "$1" "$2" audit ${command}`, process.execPath, REPORT_PEAK, CLI], {
      cwd: deployment.dir,
      env: cleanEnv(),
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const [said, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
    if (code !== 0) throw new Error(said);
    return Number(/peak (\d+)/.exec(said)?.[1]) / 1024;
  };
  return {
    'peak memory of export': await peakOf('export > audit.jsonl'),
    'peak memory of verify': await peakOf('verify audit.jsonl'),
  };
}

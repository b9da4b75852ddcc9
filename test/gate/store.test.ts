import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { withCall } from '../../src/gate/commit.ts';
import { sweep } from '../../src/gate/sweep.ts';
import { readMeta, writeMeta } from '../../src/store/meta.ts';
import { migrate } from '../../src/store/migrate.ts';
import { eventually } from '../support/eventually.ts';
import { policyWith } from '../support/shop.ts';
import { onBothStores } from '../support/stores.ts';

const POLICY = policyWith([
  'when: args.amount == 1, then: allow',
  'when: args.amount == 2, then: review, stages: [{ from: support, notify: [] }]',
  'then: review, stages: [{ from: support }]',
]);

onBothStores((open) => {
  test('older code refuses a newer schema, and says what to do', async () => {
    const { store } = (await open(POLICY)).gate;
    await migrate(store);
    await writeMeta(
      store.db,
      'schema_version',
      String(Number(await readMeta(store.db, 'schema_version')) + 1),
    );
    await expect(migrate(store)).rejects.toThrow('Upgrade Holdpoint');
  });

  test('a change that fails halfway leaves no state, event or delivery behind', async () => {
    const { gate, refund, read } = await open(POLICY);
    const { id } = await refund();
    const count = async () => (await gate.store.db.selectFrom('events').select('seq').execute()).length;
    const before = await count();
    const failing = withCall(gate, id, {}, async (tx, call) => {
      await tx.apply(call, { type: 'cancel', by: 'bot' });
      throw new Error('halfway');
    });
    await expect(failing).rejects.toThrow('halfway');
    expect([(await read(id)).state.status, await count()]).toEqual(['pending', before]);
  });

  test('a decision that waits for the lock past the deadline is late', async () => {
    const { gate, refund, approve } = await open(POLICY);
    const { id, expiresAt = 0 } = await refund({}, { expiresAfter: '1s' });
    let decision: Promise<unknown> | undefined;
    await withCall(gate, id, {}, async () => {
      decision = approve('lead1', id).catch((error) => error.code);
      await sleep(expiresAt - Date.now() + 20);
    });
    expect(await decision).toBe('not_pending');
  });

  test('the sweeper wakes a call that is due or has mail to send, and leaves alone one that only waits', async () => {
    const { gate, refund } = await open(POLICY);
    const [, due, unsent] = [
      await refund({ amount: 2 }),
      await refund({ amount: 1 }),
      await refund({ amount: 3 }),
    ];
    const woken = new Set<string>();
    await eventually(async () => {
      await sweep({ ...gate, wake: (id) => woken.add(id) });
      return woken.has(unsent.id);
    });
    expect([...woken].sort()).toEqual([due.id, unsent.id]);
  });
});

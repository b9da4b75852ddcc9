import { serve } from './front.ts';
import { openLedger } from './ledger.ts';

const record = openLedger();
await serve({
  submit: async (id, args) => record(id, JSON.stringify(args)),
  decide: async (id, verdict) => record(id, verdict),
  result: async () => null,
});

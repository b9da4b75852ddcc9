import { commandTool, fileTools, httpTool, z } from 'holdpoint';

export default [
  httpTool({
    name: 'suspend_account',
    description: 'Suspend one customer account. Not for closing it.',
    effect: 'write',
    input: z.object({ accountId: z.string(), note: z.string() }),
    url: `${process.env.ACCOUNTS_URL}/accounts/{accountId}/suspension`,
    secretEnv: 'ACCOUNTS_SIGNING_SECRET',
    credentials: () => ({ authorization: `Bearer ${process.env.ACCOUNTS_TOKEN}` }),
    // The service gives a repeated Idempotency-Key its first answer.
    idempotent: true,
  }),

  commandTool({
    name: 'count_lines',
    description: 'Count the lines of files in the workspace.',
    effect: 'read',
    input: z.object({ files: z.array(z.string()).min(1) }),
    // After "--", a file's name cannot pass for an option.
    argv: ({ files }) => ['wc', '--lines', '--', ...files],
    workspace: 'workspace',
    limits: { memoryMb: 256, processes: 8 },
  }),

  fileTools({ root: 'workspace' }),
];

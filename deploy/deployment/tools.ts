import { defineTool, z } from 'holdpoint';

// Enough to see a call through. Point HOLDPOINT_DEPLOYMENT at a folder with your own tools.
export default [
  defineTool({
    name: 'announce',
    description: "Write an announcement to the worker's log.",
    effect: 'write',
    input: z.object({ text: z.string().max(500) }),
    summary: ({ text }) => `Announce: ${text}`,
    run({ text }) {
      console.log(JSON.stringify({ announcement: text }));
      return { announced: true };
    },
  }),
];

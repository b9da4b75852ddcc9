import { defineTool, type Tool, z } from 'holdpoint';

/** Claude Code runs its own tools and adds fields to them, so only the one that rules read is pinned down. */
function hostTool(name: string, verb: string, field: string): Tool {
  return defineTool({
    name,
    description: `Claude Code's own ${name} tool, which its hook asks about before each use. Not for other agents.`,
    effect: 'write',
    runBy: 'caller',
    input: z.looseObject({ [field]: z.string() }),
    summary: (args) => `${verb} ${args[field]}`,
    // A use that has reported nothing by then becomes unknown.
    timeout: '15m',
  });
}

export default [
  hostTool('Bash', 'Run', 'command'),
  hostTool('Write', 'Write', 'file_path'),
  hostTool('Edit', 'Edit', 'file_path'),
  hostTool('NotebookEdit', 'Edit', 'notebook_path'),
  hostTool('WebFetch', 'Fetch', 'url'),
];

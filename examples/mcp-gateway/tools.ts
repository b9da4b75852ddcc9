import { fileURLToPath } from 'node:url';
import { mcpTools } from 'holdpoint';

export default mcpTools({
  command: 'mcp-server-filesystem',
  args: [fileURLToPath(new URL('files', import.meta.url))],
  only: ['list_directory', 'read_text_file', 'write_file'],
  tools: {
    list_directory: { effect: 'read' },
    read_text_file: { effect: 'read' },
    write_file: { effect: 'write', summary: (args) => `Overwrite ${args.path}` },
  },
});

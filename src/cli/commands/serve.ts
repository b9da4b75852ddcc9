import { type Command, Option } from 'commander';
import type { Role } from '../../runtime/serve.ts';
import { command, type DirOption } from '../options.ts';
import { print } from '../output.ts';

export function serveCommand(program: Command): void {
  command(program, 'serve', 'run the API, the pages and the worker')
    .addOption(
      new Option('--role <role>', 'run one part only, beside other processes')
        .choices(['all', 'api', 'worker'])
        .default('all'),
    )
    .action(async ({ dir, role }: DirOption & { role: Role }) => {
      const [
        { readSettings },
        { createLog },
        { credentialsIn },
        { serve },
        { collectGarbageSooner, surviveStrayErrors, untilInterrupted },
      ] = await Promise.all([
        import('../../runtime/settings.ts'),
        import('../../runtime/log.ts'),
        import('../../runtime/secrets.ts'),
        import('../../runtime/serve.ts'),
        import('../../runtime/process.ts'),
      ]);
      const settings = readSettings(dir);
      const log = createLog(settings.logLevel, credentialsIn(process.env));
      const server = await serve(settings, log, role);
      surviveStrayErrors(log);
      collectGarbageSooner();
      if (!settings.mail.url)
        log.warn(
          `HOLDPOINT_SMTP_URL is not set, so nobody is emailed: messages are written to ${settings.mail.outbox}`,
        );
      print(`Holdpoint is listening at ${settings.publicUrl}`);

      await untilInterrupted();
      log.info('stopping, once the work in progress is done');
      await server.stop();
    });
}

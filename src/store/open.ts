import { migrate } from './migrate.ts';
import type { Store } from './store.ts';

/** Opens a PostgreSQL URL or an SQLite file, and brings its schema up to date. */
export async function openStore(location: string): Promise<Store> {
  const store = /^postgres(ql)?:/.test(location)
    ? (await import('./postgres.ts')).openPostgres(location)
    : (await import('./sqlite.ts')).openSqlite(location);
  try {
    await migrate(store);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

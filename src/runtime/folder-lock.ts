import { join } from 'node:path';
import Database from 'better-sqlite3';

/**
 * Claims a data folder for this process, and returns the release. The lock is the operating
 * system's, held through SQLite, so it cannot outlive its process.
 */
export function lockFolder(dataDir: string): () => void {
  const lock = new Database(join(dataDir, 'lock'), { timeout: 0 });
  try {
    lock.pragma('journal_mode = memory');
    lock.exec('begin exclusive');
    return () => void lock.close();
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new Error(
      `Another Holdpoint server is already running on ${dataDir}. Stop it first; to run several, use PostgreSQL and a Temporal cluster.`,
    );
  }
}

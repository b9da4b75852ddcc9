import Database from 'better-sqlite3';

/** One durable insert, with the settings that Holdpoint uses. */
export function openLedger(): (id: string, what: string) => void {
  const database = new Database('ledger.db');
  database.pragma('journal_mode = WAL');
  database.pragma('synchronous = FULL');
  database.exec('create table records (id text, what text)');
  const insert = database.prepare('insert into records values (?, ?)');
  return (id, what) => void insert.run(id, what);
}

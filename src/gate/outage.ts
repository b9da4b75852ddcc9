const SQLITE = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|NOMEM)/;
// Connection, resource and operator faults, a read-only standby, an idle transaction's end, a deadlock.
const POSTGRES = /^(08|53|57|58)...$|^(25006|25P03|40P01)$/;
const SOCKET = /^E(CONN\w+|PIPE|TIMEDOUT|HOSTUNREACH|NETUNREACH|NOTFOUND|AI_AGAIN)$/;
// The `pg` package gives these no code.
const CLIENT =
  /^(Connection terminated|Query read timeout|timeout exceeded when trying to connect|Client has encountered a connection error)/;

/** Whether an error from the store means "not now", as against a fault in the query. */
export function isOutage(error: unknown): boolean {
  const { code = '', message = '' } = (error ?? {}) as { code?: string; message?: string };
  return [SQLITE, POSTGRES, SOCKET].some((pattern) => pattern.test(code)) || CLIENT.test(message);
}

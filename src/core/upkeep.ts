/** What an operator can do to the store itself. */
export type UpkeepEvent =
  /** From here on, the detail of events before this time may be missing. */
  | { type: 'audit.erased'; before: string }
  | { type: 'store.restored'; lastEventAt?: string }
  | { type: 'store.moved' };

export function auditChain(): string[] {
  return [];
}

export function signIn(): string[] {
  return [];
}

/** What is used of the nodes that cel-js parses and checks. Its own types leave out the checked parts. */
export interface Node {
  op: string;
  args: unknown;
  start: number;
  end: number;
  meta: { alternate?: Node; evaluate: (...context: unknown[]) => unknown };
  /** Does the node's own work, once its operands have been evaluated. */
  handle?: (...operands: never[]) => unknown;
}

export function childrenOf(node: Node): Node[] {
  if (node.op === 'value') return [];
  const parts = isNode(node.args) ? [node.args] : Object.values(Object(node.args)).flat(2);
  return parts.filter(isNode);
}

/** Every node as it was written, parents first. */
export function nodesOf(node: Node): Node[] {
  return [node, ...childrenOf(node).flatMap(nodesOf)];
}

/** The function's name, and its receiver and arguments, if the node is a call. */
export function callOf(node: Node): { name: string; operands: Node[] } | undefined {
  if (node.op !== 'call' && node.op !== 'rcall') return undefined;
  return { name: (node.args as [string])[0], operands: childrenOf(node) };
}

/** `['args', 'amount']` for `args.amount`. */
export function pathOf(node: Node | undefined): string[] | undefined {
  if (node?.op === 'id') return [node.args as string];
  if (node?.op !== '.') return undefined;
  const [parent, field] = node.args as [Node, string];
  return pathOf(parent)?.concat(field);
}

export function literalOf(node: Node | undefined): string | undefined {
  return node?.op === 'value' && typeof node.args === 'string' ? node.args : undefined;
}

function isNode(value: unknown): value is Node {
  return typeof value === 'object' && value !== null && 'op' in value;
}

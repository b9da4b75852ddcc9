import type { JsonObject } from '../contract/json.ts';
import { holdsSecret } from '../tools/secrets.ts';
import type { Tool, Toolbox } from '../tools/tool.ts';
import { asksPresence, Checker, type KnownValues, type Shapes } from './cel/check.ts';
import { Expression } from './cel/expression.ts';
import { merge, type Shape, shapeOf } from './cel/shape.ts';
import type { ExpressionEntry } from './schema.ts';
import { suggest } from './suggest.ts';
import { each, type Path, type YamlFile } from './yaml-file.ts';

const WANTED = {
  condition: { types: /^(bool|dyn)$/, words: 'true or false' },
  number: { types: /^(int|double|dyn)$/, words: 'a number' },
  names: { types: /^(string|dyn|list|list<(string|dyn|T)>)$/, words: 'a name or a list of names' },
  value: { types: /./, words: 'anything' },
};

/** What a policy's author can refer to: the tools, and what expressions can read of each. Notes each mistake. */
export class Vocabulary {
  readonly #file: YamlFile;
  readonly #tools: Toolbox;
  readonly #known: KnownValues;
  readonly #totals: (tool: string) => Map<string, Shape>;
  readonly #checkers = new Map<string, Checker>();

  constructor(
    file: YamlFile,
    tools: Toolbox,
    agents: string[],
    totals: (tool: string) => Map<string, Shape> = () => new Map(),
  ) {
    this.#file = file;
    this.#tools = tools;
    this.#known = new Map([
      ['tool', [...tools.keys()]],
      ['agent', agents],
    ]);
    this.#totals = totals;
  }

  /** The tools that names and globs stand for. Each has to match one. */
  tools(patterns: string | string[], path: Path): Tool[] {
    const matched = each(patterns, path).flatMap(([pattern, place]) => {
      const glob = new RegExp(
        `^${pattern
          .replace(/[^\w*?]/g, '\\$&')
          .replace(/\*+/g, '.*')
          .replaceAll('?', '.')}$`,
      );
      const found = [...this.#tools.values()].filter(({ name }) => glob.test(name));
      if (found.length === 0)
        this.#file.mistake(place, `"${pattern}" matches no tool.${suggest(pattern, this.#tools.keys())}`);
      return found;
    });
    return [...new Set(matched)];
  }

  /** Compiles an expression that has to make sense for each of these tools. */
  expression(
    entry: ExpressionEntry,
    path: Path,
    tools: Tool[],
    wanted: keyof typeof WANTED,
  ): Expression & { type: string } {
    const text = String(entry);
    const { types, words } = WANTED[wanted];
    let subject = '';
    try {
      const found = new Set<string>();
      for (const group of asksPresence(text) && tools.length ? [tools] : tools.map((tool) => [tool])) {
        subject = group.length === 1 ? `for ${group[0]?.name}, ` : '';
        const type = this.#checker(group).check(text);
        if (!types.test(type))
          throw new Error(`it gives ${type.replace(/object\d+/, 'an object')}, and has to give ${words}.`);
        found.add(type);
      }
      return Object.assign(new Expression(tools.length ? text : 'null'), { type: [...found].join(' or ') });
    } catch (error) {
      this.#file.mistake(path, `${subject}${(error as Error).message.split('\n')[0]}`);
      return Object.assign(new Expression('null'), { type: 'dyn' });
    }
  }

  /** For an expression whose value is stored and recorded in the clear. */
  refuseSecrets({ reads }: Expression, path: Path, tools: Tool[]): void {
    const secret = reads.find((read) => {
      const [root, ...fields] = read.split('.');
      return tools.some((tool) => holdsSecret(schemaOf(tool, root) ?? {}, ...fields));
    });
    if (secret)
      this.#file.mistake(path, `${secret} holds a secret, and this value is recorded in the clear.`);
  }

  #checker(tools: Tool[]): Checker {
    const key = tools.map(({ name }) => name).join(' ');
    const checker = this.#checkers.get(key) ?? new Checker(this.#shapes(tools), this.#known);
    this.#checkers.set(key, checker);
    return checker;
  }

  #shapes(tools: Tool[]): Shapes {
    const nullable = { nullable: true };
    return {
      args: merge(tools.map(({ inputSchema }) => shapeOf(inputSchema, nullable))),
      facts: merge(
        tools.map(({ facts }) => (facts ? shapeOf(facts.jsonSchema, nullable) : { fields: new Map() })),
      ),
      totals: merge(tools.map(({ name }) => ({ fields: this.#totals(name) }))),
    };
  }
}

/** The JSON Schema of an expression's variable, if it is one that a tool defines. */
export function schemaOf({ inputSchema, facts }: Tool, variable: string | undefined): JsonObject | undefined {
  return variable === 'args' ? inputSchema : variable === 'facts' ? facts?.jsonSchema : undefined;
}

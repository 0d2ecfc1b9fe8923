// What the reader has chosen. The address gives it by names, so one name can choose several things: each run of
// a package, or the recipes of one name in all directories.

/** @type {Level[]} */
export const LEVELS = ["package", "trigger", "recipe", "compile", "tool"];

/** The keys of the address that choose at each level. */
const KEYS_OF_LEVEL = {
  package: ["package", "run"],
  trigger: ["trigger"],
  recipe: ["recipe", "dir"],
  compile: ["compile"],
  tool: ["tool"],
};

/**
 * The changes that choose nothing at those levels.
 * @type {(levels: Level[]) => Place}
 */
export const without = (levels) =>
  Object.fromEntries(levels.flatMap((level) => KEYS_OF_LEVEL[level]).map((key) => [key, undefined]));

/**
 * The changes that open a table on other things. Its search was for the old ones.
 * @type {(view: string, chosen: Place) => Place}
 */
export const opening = (view, chosen) => ({
  ...without(LEVELS),
  view,
  ...chosen,
  [`search.${view}`]: undefined,
  at: "tables",
});

/**
 * The same, for another package or run. The timeline's zoom was for the old one's time.
 * @type {typeof opening}
 */
export const openingPackage = (view, chosen) => opening(view, { ...chosen, from: undefined, to: undefined });

/** @type {(data: Data, place: Place) => Limit[]} */
export function limitsOf(data, place) {
  const { packages, recipes } = data;
  /** @type {(wanted: string | undefined, value: string) => boolean} */
  const fits = (wanted, value) => wanted === undefined || wanted === value;
  const isPackage = (/** @type {number} */ id) =>
    fits(place.package, packages.name[id]) && fits(place.run, packages.run[id]);
  /** @type {Partial<Record<Level, (id: number) => boolean>>} */
  const further = {
    package: isPackage,
    recipe: (id) => fits(place.dir, recipes.dir[id]) && isPackage(recipes.package[id]),
  };
  return LEVELS.filter((level) => place[level] !== undefined).map((level) => ({
    level,
    chosen: Uint8Array.from(data[`${level}s`].name, (name, id) =>
      Number(name === place[level] && (further[level]?.(id) ?? true)),
    ),
  }));
}

/**
 * The recipes that the address names.
 * @param {Limit[]} limits
 */
export function chosenRecipes(limits) {
  const chosen = limits.find((limit) => limit.level === "recipe")?.chosen ?? new Uint8Array();
  return [...chosen.keys()].filter((recipe) => chosen[recipe]);
}

// Gives the places of the page's things. Each has as few names as tell it apart, so that its link also works in
// the page of a later build.
export class Places {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    const { processes, spans, recipes, packages } = data;
    this.compiling = new Uint8Array(recipes.name.length);
    for (let process = 0; process < processes.span.length; process++) {
      if (processes.compile[process] >= 0) this.compiling[spans.recipe[processes.span[process]]] = 1;
    }
    /** @type {Map<string, number>} */
    this.runsOfName = new Map();
    for (const name of packages.name) this.runsOfName.set(name, (this.runsOfName.get(name) ?? 0) + 1);
  }

  /** @type {(id: number) => Place} */
  namesOfPackage(id) {
    const { name, run } = this.data.packages;
    if (name.length === 1) return {};
    return { package: name[id], run: this.runsOfName.get(name[id]) === 1 ? undefined : run[id] || undefined };
  }

  /**
   * It opens on its compiles or, if it has none, on its processes.
   * @type {(id: number, view?: string, more?: Place) => Place}
   */
  recipe(id, view = this.compiling[id] ? "compile" : "process", more = {}) {
    const { name, dir, package: owner } = this.data.recipes;
    return opening(view, {
      ...this.namesOfPackage(owner[id]),
      recipe: name[id],
      dir: dir[id] || undefined,
      ...more,
    });
  }

  /** @type {(recipe: number, id: number) => Place} */
  compile(recipe, id) {
    return this.recipe(recipe, "process", { compile: this.data.compiles.name[id] });
  }
}

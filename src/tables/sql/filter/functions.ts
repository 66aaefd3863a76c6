type Template = (...operands: string[]) => string

const compare = (one: string, other: string): string => `((${one} > ${other}) - (${one} < ${other}))`
const start = (text: string, length: string): string => `substr(${text}, 1, ${length})`
const lower = (text: string): string => `lower(${text})`
/** Only `*` and `?` are wild. */
const glob = (text: string, pattern: string): string => `(${text} GLOB replace(${pattern}, '[', '[[]'))`
const whole = (text: string): string => `CAST(${text} AS INTEGER)`
const absolute = (number: string): string => `abs(${number})`

/** The SQL for each of FairCom's functions. A template's own length is its number of operands. */
export const FUNCTIONS: ReadonlyMap<string, Template> = new Map(
  Object.entries<Template>({
    strcmp: compare,
    stricmp: (one, other) => compare(lower(one), lower(other)),
    strncmp: (one, other, length) => compare(start(one, length), start(other, length)),
    strnicmp: (one, other, length) => compare(lower(start(one, length)), lower(start(other, length))),
    match: glob,
    matchi: (text, pattern) => glob(lower(text), lower(pattern)),
    strlen: (text) => `octet_length(${text})`,
    lower,
    upper: (text) => `upper(${text})`,
    atoi: whole,
    atol: whole,
    atof: (text) => `CAST(${text} AS REAL)`,
    abs: absolute,
    labs: absolute,
    fabs: absolute,
    ceil: (number) => `ceil(${number})`,
    floor: (number) => `floor(${number})`,
    fmod: (number, divisor) => `mod(${number}, ${divisor})`,
  }),
)

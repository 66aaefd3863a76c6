import pg from 'pg'
import { onTestFinished } from 'vitest'
import type { Dice } from '../../../src/model/testing/dice.ts'

const CUSTOMERS = 100
const ORDERS = 400

// Each version of a row has a `serial` of its own. The triggers write down, in the same transaction, what must follow
// from it. So the oracle is right also about a commit whose answer was lost. Millrace captures neither of those tables.
const SCHEMA = `
  CREATE SEQUENCE serials;
  CREATE TABLE customers (id int PRIMARY KEY, email text, name text, tier text, promotion int, serial int);
  CREATE TABLE orders (id int PRIMARY KEY, customer int, total numeric(8, 2), status text, serial int);
  CREATE TABLE order_history (id int, serial int);
  CREATE TABLE promotions (email text, promotion int);

  CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN NEW.serial = nextval(''serials''); RETURN NEW; END';
  CREATE FUNCTION note_order() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO order_history VALUES (coalesce(NEW.id, OLD.id), NEW.serial); RETURN NULL; END';
  CREATE FUNCTION note_promotion() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO promotions VALUES (NEW.email, NEW.promotion); RETURN NULL; END';
  CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON customers FOR EACH ROW EXECUTE FUNCTION stamp();
  CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION stamp();
  CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION note_order();

  INSERT INTO customers SELECT id, 'c' || id || '@example.com', 'first', CASE id % 10 WHEN 0 THEN 'gold' END
    FROM generate_series(1, ${CUSTOMERS}) id;
  INSERT INTO orders SELECT id, 1 + id % ${CUSTOMERS}, id / 7.0, 'open' FROM generate_series(1, ${ORDERS / 2}) id;

  -- Only from here on, as those who are gold at the snapshot must get no mail.
  CREATE TRIGGER note AFTER INSERT OR UPDATE OF promotion ON customers FOR EACH ROW
    WHEN (NEW.promotion IS NOT NULL) EXECUTE FUNCTION note_promotion();
`

/** The source database, and the seeded changes to it. */
export class Shop {
  readonly #pool: pg.Pool
  readonly #dice: Dice
  readonly #members: number
  promotions = 0

  /** @param members How many customers take turns at being gold. With infinitely many, each stays so. */
  constructor(url: string, dice: Dice, members: number) {
    this.#pool = new pg.Pool({ connectionString: url, max: 2 })
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}))
    this.#dice = dice
    this.#members = members
    onTestFinished(() => this.#pool.end())
  }

  async create(): Promise<void> {
    await this.#pool.query(SCHEMA)
  }

  // biome-ignore lint/suspicious/noExplicitAny: each query has columns of its own
  async rows(sql: string): Promise<any[]> {
    return (await this.#pool.query(sql)).rows
  }

  /** One transaction of a few inserts, updates, moves and deletes. It is dropped if the server is away. */
  change(): Promise<void> {
    const dice = this.#dice
    const customer = (): number => 1 + dice.below(CUSTOMERS)
    const order = (): number => 1 + dice.below(ORDERS)
    const putOrder = (): string => `
      INSERT INTO orders VALUES (${order()}, ${customer()}, ${dice.below(100_000)} / 100.0,
        '${dice.pick(['open', 'paid', 'paid', 'cancelled'])}')
      ON CONFLICT (id) DO UPDATE SET (customer, total, status) = (excluded.customer, excluded.total, excluded.status)`
    const putCustomer = (id: number): string => `
      INSERT INTO customers VALUES (${id}, 'c${id}@example.com', 'name ${dice.below(1000)}')
      ON CONFLICT (id) DO UPDATE SET name = excluded.name`
    const others = dice.list(0, 3, () =>
      dice.oneOf(
        putOrder,
        () => `DELETE FROM orders WHERE id = ${order()}`,
        () => putCustomer(customer()),
        () => (dice.chance(25) ? `DELETE FROM customers WHERE id = ${customer()}` : putOrder()),
      ),
    )
    return this.#attempt([putOrder(), ...others])
  }

  /** Makes the next member gold, and takes that from the one who has had it for half a round. */
  promote(): Promise<void> {
    const promotion = ++this.promotions
    const idOf = (turn: number): number => CUSTOMERS + 1 + (turn % this.#members)
    const [id, lapsed] = [idOf(promotion), promotion - this.#members / 2]
    return this.#attempt([
      `INSERT INTO customers VALUES (${id}, 'c${id}@example.com', 'member', 'gold', ${promotion})
       ON CONFLICT (id) DO UPDATE SET tier = 'gold', promotion = ${promotion}`,
      ...(lapsed > 0 ? [`UPDATE customers SET tier = NULL WHERE id = ${idOf(lapsed)}`] : []),
    ])
  }

  async #attempt(statements: readonly string[]): Promise<void> {
    await this.#pool.query(statements.join(';')).catch((error) => {
      // The class 57 is that of a server that is stopping or starting.
      if (error instanceof pg.DatabaseError && !error.code?.startsWith('57')) throw error
    })
  }
}

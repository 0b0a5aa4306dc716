import pg from 'pg';

/** A mill's shop. Times are kept to the millisecond, which is what the JDBC source's default format holds. */
const SCHEMA = `
  create table products (id serial primary key, name text not null, price numeric(8,2) not null);
  create table orders (
    id serial primary key,
    product text not null,
    quantity int not null,
    total numeric(10,2) not null,
    town text not null,
    placed_at timestamptz(3) not null default now()
  );
  insert into products (name, price) values
    ('Stoneground rye, 1 kg', 3.40), ('Strong white flour, 5 kg', 9.95), ('Spelt, 1 kg', 4.25),
    ('Rolled oats, 2 kg', 5.10), ('Sourdough starter', 6.00), ('Proving basket', 14.50),
    ('Buckwheat, 500 g', 2.85), ('Linen flour sack', 8.75);
`;

const PLACE_ORDERS = `
  insert into orders (product, quantity, total, town)
  select name, quantity, price * quantity, (array['Bergen', 'Kraków', 'Leeds', 'Málaga', 'Osaka', 'Québec'])[town]
  from (
    select 1 + floor(random() * 8) as id, 1 + floor(random() * 5)::int as quantity, 1 + floor(random() * 6)::int as town
    from generate_series(1, $1)
  ) as wanted join products using (id)
`;

export class Shop {
  readonly #client: pg.Client;
  #orders = 0;

  private constructor(client: pg.Client) {
    this.#client = client;
  }

  static async open(url: string): Promise<Shop> {
    const client = new pg.Client(url);
    // A lost connection also fails the next query, which is where it is reported.
    client.on('error', () => {});
    await client.connect();
    await client.query(SCHEMA);
    return new Shop(client);
  }

  get orders(): number {
    return this.#orders;
  }

  async placeOrders(count: number): Promise<void> {
    this.#orders += (await this.#client.query(PLACE_ORDERS, [count])).rowCount ?? 0;
  }

  close(): Promise<void> {
    return this.#client.end();
  }
}

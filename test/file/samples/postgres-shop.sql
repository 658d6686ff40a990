-- A little of everything that a dump can hold.
CREATE SCHEMA billing;
CREATE TYPE mood AS ENUM ('fine', 'so; so');
CREATE TABLE customers (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL, mood mood, photo bytea, tags text[]);
CREATE TABLE billing.orders (id serial PRIMARY KEY, customer_id integer REFERENCES customers, total numeric(12, 2), doc jsonb, took interval);
CREATE TABLE empty (n integer);
CREATE INDEX ON billing.orders (customer_id) WHERE total > 0;
COMMENT ON TABLE customers IS 'It''s who buys; nothing more';
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $body$
BEGIN
    NEW.name := replace(NEW.name, $$;;$$, ';'); -- not the end;
    RETURN NEW;
END $body$;
CREATE TRIGGER shout BEFORE UPDATE ON customers FOR EACH ROW EXECUTE FUNCTION shout();
CREATE FUNCTION sign_of(n integer) RETURNS text LANGUAGE sql
BEGIN ATOMIC
    SELECT 1;
    SELECT CASE WHEN n < 0 THEN 'less' ELSE 'more' END;
END;
CREATE RULE quiet AS ON DELETE TO empty DO INSTEAD (SELECT 1; SELECT 2);
CREATE VIEW totals AS SELECT customer_id, sum(total) FROM billing.orders GROUP BY 1;
INSERT INTO customers (name, mood, photo, tags) VALUES (E'Zoë\t\\.\n\\.\n;', 'so; so', '\x00ff', '{a,"b;c"}'), ('🐘', NULL, NULL, NULL);
COPY billing.orders (customer_id, total, doc, took) FROM stdin;
1	10.50	{"a": "b;\\n"}	1 day
2	\N	\N	\N
\.
CREATE MATERIALIZED VIEW kept AS SELECT * FROM totals

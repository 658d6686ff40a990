-- A little of everything that a dump can hold.
CREATE TABLE [a;orders] (id INTEGER PRIMARY KEY, customer_id REFERENCES customers ON DELETE CASCADE, total REAL);
CREATE TABLE customers (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, photo BLOB);
CREATE TABLE notes (text TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5(body);
CREATE TRIGGER noted AFTER INSERT ON customers BEGIN
    INSERT INTO notes VALUES (CASE WHEN NEW.id > 1 THEN 'end;' ELSE NEW.name END);
    INSERT INTO search VALUES (NEW.name);
END;
CREATE VIEW totals AS SELECT customer_id, sum(total) FROM [a;orders] GROUP BY 1;
CREATE INDEX by_customer ON [a;orders] (customer_id);
INSERT INTO customers (name, photo) VALUES ('Zoë; it''s
two lines', x'00ff'), ('🐘', NULL);
INSERT INTO [a;orders] VALUES (1, 1, 0.1), (2, 2, 1e100);
ANALYZE

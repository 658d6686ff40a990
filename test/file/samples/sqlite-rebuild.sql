-- The way to change a table that SQLite's manual gives.
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE new_users (id INTEGER PRIMARY KEY, email TEXT NOT NULL CHECK (email <> ''));
INSERT INTO new_users SELECT id, email FROM users;
DROP TABLE users;
ALTER TABLE new_users RENAME TO users;
CREATE INDEX users_email ON users (email);
PRAGMA foreign_key_check;
COMMIT;
PRAGMA foreign_keys = ON;

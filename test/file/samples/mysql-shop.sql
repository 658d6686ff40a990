# A little of everything that a dump can hold.
CREATE TABLE customers (id int AUTO_INCREMENT PRIMARY KEY, name varchar(80) NOT NULL, photo blob, seen timestamp NULL, flags bit(8));
CREATE TABLE `a;orders` (id int PRIMARY KEY, customer_id int, total decimal(12, 2), FOREIGN KEY (customer_id) REFERENCES customers (id));
CREATE TABLE notes (text varchar(80)) ENGINE = MyISAM;
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
INSERT INTO customers VALUES (0, 'Zoë; it\'s "so"\\', x'00ff275c0d0a3bc3', '2024-03-31 02:30:00', 200), (5, '🐘', NULL, NULL, NULL);
INSERT INTO `a;orders` VALUES (1, 5, 10.50);
CREATE VIEW totals AS SELECT customer_id, SUM(total) total FROM `a;orders` GROUP BY customer_id;
DELIMITER $$
CREATE TRIGGER noted AFTER INSERT ON customers FOR EACH ROW BEGIN
    INSERT INTO notes VALUES ('one;');
    INSERT INTO notes VALUES (NEW.name);
END$$
CREATE FUNCTION sign_of(n int) RETURNS varchar(8) DETERMINISTIC BEGIN
    IF n < 0 THEN RETURN 'less'; END IF;
    RETURN 'more';
END $$
SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'$$
CREATE PROCEDURE folders() BEGIN SELECT 'C:\', "name" FROM customers; SELECT 2; END$$
DELIMITER ;
INSERT INTO customers ("name") VALUES ('C:\')

-- V3__add_slug.sql
SET @missing = (SELECT COUNT(*) = 0 FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name = 'slug');
SET @change = IF(@missing, 'ALTER TABLE posts ADD slug varchar(40)', 'SELECT 1');
PREPARE step FROM @change;
EXECUTE step;
DEALLOCATE PREPARE step;

DELIMITER //
CREATE PROCEDURE fill_slugs()
BEGIN
    UPDATE posts SET slug = CONCAT('post-', id);
END //
DELIMITER ;

START TRANSACTION;
CALL fill_slugs();
COMMIT;
DROP PROCEDURE fill_slugs;

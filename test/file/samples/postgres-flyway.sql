-- V7__index_posts.sql
SET lock_timeout = '2s';
DO $$
BEGIN
    IF NOT EXISTS (SELECT 1 FROM information_schema.columns WHERE column_name = 'slug') THEN
        ALTER TABLE posts ADD COLUMN slug text;
    END IF;
END
$$;
CREATE INDEX CONCURRENTLY IF NOT EXISTS posts_user ON posts (user_id);
BEGIN ISOLATION LEVEL SERIALIZABLE;
SET LOCAL lock_timeout = '1s';
UPDATE posts SET slug = current_setting('transaction_isolation') || current_setting('lock_timeout');
COMMIT;
UPDATE posts SET slug = slug || current_setting('lock_timeout') WHERE id = 1;
VACUUM ANALYZE posts;

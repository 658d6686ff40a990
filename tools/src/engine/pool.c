#include "engine/pool.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "net/tunnel.h"

#include <poll.h>
#include <stdlib.h>

/* An idle connection blocks DROP DATABASE, and with it a test suite's set-up. */
enum { POOL_CAPACITY = 16, POOL_MAX_IDLE_MS = 30 * 1000 };

typedef struct {
    const Driver *driver;
    Conn *conn;
    int64_t since;
    size_t key_len;
    char key[];
} PoolEntry;

struct Pool {
    pthread_mutex_t lock;
    PoolEntry *entries[POOL_CAPACITY]; /* the oldest first */
    size_t count;

    bool has_sweeper;
    pthread_t sweeper;
    Cancel stop_sweeping;
};

Pool *pool_new(void) {
    Pool *pool = calloc(1, sizeof *pool);
    if (pool)
        pthread_mutex_init(&pool->lock, NULL);
    return pool;
}

void pool_discard(const Driver *driver, Conn *conn) {
    Tunnel *tunnel = conn->tunnel;
    arena_free(&conn->survey_memory);
    driver->close(conn);
    tunnel_close(tunnel);
}

static void pool_close_entry(PoolEntry *entry) {
    if (entry)
        pool_discard(entry->driver, entry->conn);
    free(entry);
}

void pool_free(Pool *pool) {
    if (!pool)
        return;
    if (pool->has_sweeper) {
        cancel_request(&pool->stop_sweeping);
        pthread_join(pool->sweeper, NULL);
        cancel_close(&pool->stop_sweeping);
    }
    for (size_t i = 0; i < pool->count; i++)
        pool_close_entry(pool->entries[i]);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static PoolEntry *pool_remove(Pool *pool, size_t index) {
    PoolEntry *entry = pool->entries[index];
    for (pool->count--; index < pool->count; index++)
        pool->entries[index] = pool->entries[index + 1];
    return entry;
}

static int64_t pool_time_left(const PoolEntry *entry) {
    return entry->since + POOL_MAX_IDLE_MS - clock_steady_ms();
}

static bool pool_is_stale(const PoolEntry *entry) {
    return pool_time_left(entry) <= 0;
}

/* Sleeps until the oldest entry is stale. One that is added meanwhile expires later, so only pool_free wakes it. */
static void *pool_sweep(void *subject) {
    Pool *pool = subject;
    while (!atomic_load(&pool->stop_sweeping.requested)) {
        pthread_mutex_lock(&pool->lock);
        int64_t wait_ms = pool->count ? pool_time_left(pool->entries[0]) : POOL_MAX_IDLE_MS;
        PoolEntry *stale = wait_ms <= 0 ? pool_remove(pool, 0) : NULL;
        pthread_mutex_unlock(&pool->lock);
        if (stale)
            pool_close_entry(stale);
        else
            poll(&(struct pollfd){ pool->stop_sweeping.pipe[0], POLLIN, 0 }, 1, (int)wait_ms);
    }
    return NULL;
}

bool pool_start_sweeping(Pool *pool) {
    if (!cancel_open(&pool->stop_sweeping))
        return false;
    pool->has_sweeper = thread_start(&pool->sweeper, pool_sweep, pool) == 0;
    if (!pool->has_sweeper)
        cancel_close(&pool->stop_sweeping);
    return pool->has_sweeper;
}

/* Any stale entry, so that it gets closed; otherwise the newest with that key. */
static PoolEntry *pool_remove_candidate(Pool *pool, Str key) {
    pthread_mutex_lock(&pool->lock);
    PoolEntry *found = pool->count && pool_is_stale(pool->entries[0]) ? pool_remove(pool, 0) : NULL;
    for (size_t i = pool->count; !found && i-- > 0;)
        if (str_equal(key, (Str){ pool->entries[i]->key, pool->entries[i]->key_len }))
            found = pool_remove(pool, i);
    pthread_mutex_unlock(&pool->lock);
    return found;
}

Conn *pool_take(Pool *pool, Str key) {
    for (PoolEntry *entry; (entry = pool_remove_candidate(pool, key)); pool_close_entry(entry))
        if (!pool_is_stale(entry) && entry->driver->is_alive(entry->conn)) {
            Conn *conn = entry->conn;
            free(entry);
            return conn;
        }
    return NULL;
}

void pool_put(Pool *pool, Str key, const Driver *driver, Conn *conn) {
    PoolEntry *entry = malloc(sizeof *entry + key.len);
    if (!entry) {
        pool_discard(driver, conn);
        return;
    }
    *entry = (PoolEntry){ driver, conn, clock_steady_ms(), key.len };
    memcpy(entry->key, key.ptr, key.len);
    pthread_mutex_lock(&pool->lock);
    PoolEntry *evicted = pool->count == POOL_CAPACITY ? pool_remove(pool, 0) : NULL;
    pool->entries[pool->count++] = entry;
    pthread_mutex_unlock(&pool->lock);
    pool_close_entry(evicted);
}

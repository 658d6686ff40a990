#include "engine/mysql/blockers.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/lookout.h"
#include "engine/mysql/conn.h"

/* Only the Performance Schema, which MariaDB has off by default, keeps the statement of a session that is idle. */
#define MYDB_BLOCKER                                                                                         \
    "SELECT p.ID session, p.USER user, IF(p.COMMAND = 'Sleep', 'idle, with its locks held', p.STATE) state," \
    " COALESCE(p.INFO, (SELECT MAX(e.SQL_TEXT) FROM performance_schema.events_statements_current e JOIN"     \
    " performance_schema.threads h USING (THREAD_ID) WHERE h.PROCESSLIST_ID = p.ID)) statement"
#define MYDB_PLAIN_BLOCKER                                                                                           \
    "SELECT p.ID session, p.USER user, IF(p.COMMAND = 'Sleep', 'idle, with its locks held', p.STATE) state, p.INFO " \
    "statement"

#define MYDB_ROW_LOCK(waits, waiting, blocking)                                                              \
    " FROM " waits " w JOIN information_schema.INNODB_TRX r ON r.trx_id = w." waiting                        \
    " JOIN information_schema.INNODB_TRX b ON b.trx_id = w." blocking                                        \
    " JOIN information_schema.PROCESSLIST p ON p.ID = b.trx_mysql_thread_id WHERE r.trx_mysql_thread_id = ?" \
    " ORDER BY b.trx_started LIMIT 1"
#define MYDB_OLD_ROW_LOCK MYDB_ROW_LOCK("information_schema.INNODB_LOCK_WAITS", "requesting_trx_id", "blocking_trx_id")
#define MYDB_NEW_ROW_LOCK                                                                   \
    MYDB_ROW_LOCK("performance_schema.data_lock_waits", "REQUESTING_ENGINE_TRANSACTION_ID", \
                  "BLOCKING_ENGINE_TRANSACTION_ID")

#define MYDB_METADATA_LOCK                                                                                             \
    " FROM performance_schema.metadata_locks w JOIN performance_schema.threads r ON r.THREAD_ID = w.OWNER_THREAD_ID"   \
    " JOIN performance_schema.metadata_locks g ON g.LOCK_STATUS = 'GRANTED' AND g.OBJECT_TYPE = w.OBJECT_TYPE"         \
    " AND g.OBJECT_SCHEMA <=> w.OBJECT_SCHEMA AND g.OBJECT_NAME <=> w.OBJECT_NAME"                                     \
    " AND g.OWNER_THREAD_ID <> w.OWNER_THREAD_ID JOIN performance_schema.threads b ON b.THREAD_ID = g.OWNER_THREAD_ID" \
    " JOIN information_schema.PROCESSLIST p ON p.ID = b.PROCESSLIST_ID"                                                \
    " WHERE w.LOCK_STATUS = 'PENDING' AND r.PROCESSLIST_ID = ? ORDER BY p.TIME DESC LIMIT 1"

/* Where the server does not list who holds a table, it is most likely the oldest transaction in the same database. */
#define MYDB_OLDEST_TRANSACTION                                                                             \
    ", 1 guess FROM information_schema.PROCESSLIST r JOIN information_schema.PROCESSLIST p ON p.ID <> r.ID" \
    " JOIN information_schema.INNODB_TRX b ON b.trx_mysql_thread_id = p.ID WHERE r.ID = ? AND r.STATE LIKE" \
    " 'Waiting for%lock' ORDER BY p.DB <=> r.DB DESC, b.trx_started LIMIT 1"

static int64_t mydb_session_id(const Conn *conn) {
    return (int64_t)((const MydbConn *)conn)->id;
}

static const char *const *mydb_blocker_queries(const Conn *conn) {
    enum { FIRST_WITH_DATA_LOCKS = 80000 };
    static const char *const newer[] = { MYDB_BLOCKER MYDB_NEW_ROW_LOCK, MYDB_BLOCKER MYDB_METADATA_LOCK,
                                         MYDB_PLAIN_BLOCKER MYDB_OLDEST_TRANSACTION, NULL };
    static const char *const older[] = { MYDB_BLOCKER MYDB_OLD_ROW_LOCK, MYDB_PLAIN_BLOCKER MYDB_OLD_ROW_LOCK,
                                         MYDB_BLOCKER MYDB_METADATA_LOCK, MYDB_PLAIN_BLOCKER MYDB_OLDEST_TRANSACTION,
                                         NULL };
    const MydbFacts *facts = &((const MydbConn *)conn)->facts;
    return facts->is_mariadb || facts->release < FIRST_WITH_DATA_LOCKS ? older : newer;
}

const BlockerSource *mydb_blockers(void) {
    static const BlockerSource source = { "1205", 1000, mydb_session_id, mydb_blocker_queries };
    return &source;
}

#endif

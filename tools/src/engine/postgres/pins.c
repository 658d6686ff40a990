#include "engine/postgres/pins.h"

#include "base/number.h"
#include "base/text.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* The server's own timeout follows ours by this much, in case the cancel never arrives. */
enum { POSTGRES_BACKSTOP_MS = 100 };

/* A name is tried as written and then folded, since frameworks disagree on which is meant. */
static const char *postgres_search_path(Arena *arena, const char *names) {
    Buffer path = { .arena = arena };
    for (Str rest = str_of(names), name; str_next_field(&rest, ',', &name);) {
        name = str_trim(name);
        bool is_quoted = name.len > 1 && name.ptr[0] == '"' && name.ptr[name.len - 1] == '"';
        const Str spellings[] = { is_quoted ? (Str){ name.ptr + 1, name.len - 2 } : name,
                                  str_of(str_lower(arena, name)) };
        size_t count = is_quoted || str_equal(spellings[0], spellings[1]) ? 1 : 2;
        for (size_t i = 0; i < count && name.len; i++) {
            buffer_add_string(&path, path.len ? ",\"" : "\"");
            for (size_t at = 0; at < spellings[i].len; at++)
                buffer_add_repeated(&path, spellings[i].ptr[at], spellings[i].ptr[at] == '"' ? 2 : 1);
            buffer_add_char(&path, '"');
        }
    }
    return path.len ? buffer_text(&path).ptr : NULL;
}

static int64_t postgres_backstop_ms(const Call *call) {
    int left = call_time_left(call);
    return left < 0 ? 0 : (left > call->timeout_ms ? left : call->timeout_ms) + POSTGRES_BACKSTOP_MS;
}

static void postgres_add_pin(Buffer *sql, const char *name, const char *expression, bool is_local) {
    buffer_printf(sql, ",pg_catalog.set_config('%s',%s,%s)", name, expression, is_local ? "true" : "false");
}

/* These the server reports, so a transaction need not set one that is right already. */
static void postgres_add_reported_pins(Buffer *sql, PGconn *pg, bool is_local) {
    /* SQL_ASCII holds unchecked bytes, which the server would refuse to send as UTF-8. */
    bool is_unchecked = str_is(str_of(PQparameterStatus(pg, "server_encoding")), "SQL_ASCII");
    const char *const pins[][2] = {
        { "client_encoding", is_unchecked ? "SQL_ASCII" : "UTF8" },
        { "DateStyle", "ISO" },
        { "IntervalStyle", "postgres" },
    };
    for (size_t i = 0; i < COUNT_OF(pins); i++) {
        Str now, rest;
        str_cut(str_of(PQparameterStatus(pg, pins[i][0])), ',', &now, &rest);
        if (!is_local || !str_is(now, pins[i][1]))
            postgres_add_pin(sql, pins[i][0], arena_printf(sql->arena, "'%s'", pins[i][1]), is_local);
    }
}

/* The text has no backslash and no operator, and all is qualified: it runs under the settings that it mends. */
static void postgres_send_pins(PostgresLink *link, bool is_local) {
    Arena *arena = &link->call->arena;
    Buffer sql = { .arena = arena };
    buffer_add(&sql, STR("SELECT pg_catalog.pg_backend_pid()"));
    postgres_add_pin(&sql, "standard_conforming_strings", "'on'", is_local);
    postgres_add_pin(&sql, "extra_float_digits", "'3'", is_local);
    postgres_add_reported_pins(&sql, link->conn->pg, is_local);
    /* pg_catalog is searched first, and never created in, exactly when the path does not name it. No schema
     * can have the name that takes its place. */
    postgres_add_pin(&sql, "search_path",
                     "pg_catalog.regexp_replace(COALESCE($1,pg_catalog.current_setting('search_path')),"
                     "'[[:<:]]pg_catalog[[:>:]]','pg_none','gi')",
                     is_local);
    /* A timeout that the server has of its own is its owner's decision, and stays. Setting NULL brings it back. */
    const char *own_timeout = link->conn->is_pinned ? "pg_catalog.set_config('statement_timeout',NULL,true)"
                                                    : "pg_catalog.current_setting('statement_timeout')";
    postgres_add_pin(&sql, "statement_timeout",
                     arena_printf(arena, "pg_catalog.regexp_replace(%s,'^0$',$2)", own_timeout), is_local);

    NumberText backstop;
    const char *params[] = { postgres_search_path(arena, link->target->search_path),
                             number_from_integer(&backstop, postgres_backstop_ms(link->call)).ptr };
    const char *text = buffer_text(&sql).ptr;
    if (!call_ok(link->call))
        link->is_lost = link->conn->base.is_spent = true;
    postgres_send_bound(link, text, COUNT_OF(params), params);
}

void postgres_send_pins_again(PostgresLink *link) {
    postgres_send_pins(link, false);
}

int postgres_send_session_pins(PostgresLink *link) {
    postgres_send(link, "BEGIN");
    postgres_send_pins(link, false);
    postgres_send(link, "END");
    link->conn->is_pinned = true;
    link->conn->pinned_backstop_ms = postgres_backstop_ms(link->call);
    return 3;
}

void postgres_tidy(PostgresLink *link) {
    link->is_tidying = true;
    while (link->open_syncs && !link->is_lost)
        postgres_skip_to_sync(link);
    if (!link->is_lost && postgres_is_in_transaction(link)) {
        postgres_send(link, "ROLLBACK");
        postgres_send(link, "DISCARD ALL");
        postgres_send_sync(link);
        postgres_skip_to_sync(link);
        link->conn->is_pinned = false;
    }
    link->conn->base.is_spent |= postgres_is_in_transaction(link);
    link->is_tidying = false;
}

const char *postgres_time_zone(PostgresLink *link) {
    const char *zone = PQparameterStatus(link->conn->pg, "TimeZone");
    return zone ? arena_string(&link->call->arena, str_of(zone)) : NULL;
}

/* The pins cost more than a small query does. A server process that is ours alone can keep them. */
int postgres_send_begin_read(PostgresLink *link) {
    const PostgresConn *conn = link->conn;
    bool are_kept = conn->is_pinned && conn->pinned_backstop_ms == postgres_backstop_ms(link->call);
    int count = conn->is_direct && !are_kept ? postgres_send_session_pins(link) : 0;
    postgres_send(link, "BEGIN READ ONLY");
    if (conn->is_direct)
        return count + 1;
    postgres_send_pins(link, true);
    return count + 2;
}

bool postgres_await_begin(PostgresLink *link, int command_count) {
    PostgresConn *conn = link->conn;
    if (conn->is_direct)
        return postgres_skip(link, command_count);
    postgres_skip(link, command_count - 1);
    /* A pooler makes up the process number that it gives at login, to route cancels by. */
    for (PGresult *pins; (pins = postgres_next(link)); PQclear(pins)) {
        int64_t process;
        conn->is_direct =
            number_to_integer(str_of(PQgetvalue(pins, 0, 0)), &process) && process == PQbackendPID(conn->pg);
    }
    return call_ok(link->call);
}
#endif

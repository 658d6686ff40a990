#include "engine/postgres/pins.h"

#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "connection/startup.h"
#include "engine/postgres/leaving.h"
#include "engine/steps.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* The server's own timeout follows ours by this much, in case the cancel never arrives. */
enum { POSTGRES_BACKSTOP_MS = 100 };

/* Linux has no larger process number, and other systems stay far below it. */
enum { POSTGRES_LARGEST_PROCESS = 1 << 22 };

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

static bool postgres_wants_backslashes(const PostgresLink *link) {
    return link->modes & MODE_BACKSLASH_ESCAPES;
}

/* These the server reports, so one that is right already need not be set. */
static void postgres_add_reported_pins(Buffer *sql, const PostgresLink *link, bool is_local, bool sets_all) {
    PGconn *pg = link->conn->pg;
    /* SQL_ASCII holds unchecked bytes, which the server would refuse to send as UTF-8. */
    bool is_unchecked = str_is(str_of(PQparameterStatus(pg, "server_encoding")), "SQL_ASCII");
    const char *const pins[][2] = {
        { "client_encoding", is_unchecked ? "SQL_ASCII" : "UTF8" },
        { "DateStyle", "ISO" },
        { "IntervalStyle", "postgres" },
    };
    for (size_t i = link->keeps_encoding; i < (link->keeps_formats ? 1 : COUNT_OF(pins)); i++) {
        Str now, rest;
        str_cut(str_of(PQparameterStatus(pg, pins[i][0])), ',', &now, &rest);
        if (sets_all || !str_is(now, pins[i][1]))
            postgres_add_pin(sql, pins[i][0], arena_printf(sql->arena, "'%s'", pins[i][1]), is_local);
    }
}

static void postgres_add_quoting_pin(Buffer *sql, const PostgresLink *link, bool is_local) {
    postgres_add_pin(sql, "standard_conforming_strings", postgres_wants_backslashes(link) ? "'off'" : "'on'", is_local);
}

/* pg_catalog is searched first, and never created in, exactly when the path does not name it. No schema can have the
 * name that takes its place. */
static void postgres_add_path_pin(Buffer *sql, const PostgresLink *link, const char *path, bool is_local) {
    /* CockroachDB's patterns are RE2's, and its backslashes are always plain. */
    const char *word =
        link->conn->base.relative == RELATIVE_COCKROACH ? "\\bpg_catalog\\b" : "[[:<:]]pg_catalog[[:>:]]";
    postgres_add_pin(sql, "search_path",
                     arena_printf(sql->arena,
                                  "pg_catalog.regexp_replace(COALESCE(%s,pg_catalog.current_setting('search_path')),"
                                  "'%s','pg_none','gi')",
                                  path, word),
                     is_local);
}

/* A pin's text has no backslash and no operator, and all is qualified: it runs under the settings that it mends. */
static Buffer postgres_start_pins(PostgresLink *link) {
    Buffer sql = { .arena = &link->call->arena };
    buffer_add(&sql, STR("SELECT pg_catalog.pg_backend_pid()"));
    return sql;
}

static void postgres_finish_pins(PostgresLink *link, Buffer *sql, Names params) {
    const char *text = buffer_text(sql).ptr;
    if (!call_ok(link->call))
        link->is_lost = link->conn->base.is_spent = true;
    postgres_send_bound(link, text, (int)params.count, params.items);
}

static const char *postgres_add_pin_param(Buffer *sql, Names *params, const char *value) {
    const char **slot = ARENA_PUSH(sql->arena, params->items, params->count);
    if (slot)
        *slot = value;
    return arena_printf(sql->arena, "$%zu", params->count);
}

/* A pooler refuses the URI's options at login, or drops them. They come first, so that ours stand. only is
 * empty, or a text that names those that are wanted. */
static void postgres_add_option_pins(Buffer *sql, Names *params, const Target *target, Str only, bool is_local) {
    TargetOption option;
    for (Str rest = str_of(target_option(target, "options")); startup_next_option(sql->arena, &rest, &option);) {
        if (!option.name || (only.len && !str_contains_nocase(only, str_of(option.name))))
            continue;
        const char *name = postgres_add_pin_param(sql, params, option.name);
        buffer_printf(sql, ",pg_catalog.set_config(%s,%s,%s)", name, postgres_add_pin_param(sql, params, option.value),
                      is_local ? "true" : "false");
    }
}

static void postgres_send_pins(PostgresLink *link, bool is_local) {
    Arena *arena = &link->call->arena;
    Buffer sql = postgres_start_pins(link);
    Names params = { 0 };
    if (!link->conn->is_direct)
        postgres_add_option_pins(&sql, &params, link->target, STR(""), is_local);
    postgres_add_quoting_pin(&sql, link, is_local);
    postgres_add_pin(&sql, "extra_float_digits", "'3'", is_local);
    postgres_add_reported_pins(&sql, link, is_local, !is_local || params.count);
    postgres_add_path_pin(&sql, link,
                          postgres_add_pin_param(&sql, &params, postgres_search_path(arena, link->target->search_path)),
                          is_local);
    /* A timeout that the server has of its own is its owner's decision, and stays. Setting NULL brings it back. */
    const char *own_timeout = link->conn->is_pinned ? "pg_catalog.set_config('statement_timeout',NULL,true)"
                                                    : "pg_catalog.current_setting('statement_timeout')";
    const char *backstop = arena_printf(arena, "%lld", (long long)postgres_backstop_ms(link->call));
    postgres_add_pin(&sql, "statement_timeout",
                     arena_printf(arena, "pg_catalog.regexp_replace(%s,'^0$',%s)", own_timeout,
                                  postgres_add_pin_param(&sql, &params, backstop)),
                     is_local);
    postgres_finish_pins(link, &sql, params);
}

/* Redshift descends from PostgreSQL 8.0: it lacks most of the settings, and its regexp_replace takes other arguments.
 */
static void postgres_send_redshift_pins(PostgresLink *link) {
    Arena *arena = &link->call->arena;
    Buffer sql = postgres_start_pins(link);
    Names params = { 0 };
    const char *path = postgres_search_path(arena, link->target->search_path);
    postgres_add_pin(&sql, "statement_timeout",
                     arena_printf(arena, "'%lld'", (long long)postgres_backstop_ms(link->call)), false);
    if (path)
        postgres_add_pin(&sql, "search_path", postgres_add_pin_param(&sql, &params, path), false);
    postgres_finish_pins(link, &sql, params);
}

static void postgres_send_session_pins(PostgresLink *link) {
    PostgresConn *conn = link->conn;
    if (conn->base.relative == RELATIVE_REDSHIFT)
        postgres_send_redshift_pins(link);
    else
        postgres_send_pins(link, false);
    conn->is_pinned = true;
    conn->pinned_backstop_ms = postgres_backstop_ms(link->call);
    conn->pins_backslashes = postgres_wants_backslashes(link);
}

/* A pooler makes up the process number that it gives at login, to route cancels by. */
static void postgres_take_pins(PostgresLink *link) {
    PostgresConn *conn = link->conn;
    for (PGresult *pins; (pins = postgres_next(link)); PQclear(pins)) {
        int64_t process = 0;
        number_to_integer(str_of(PQgetvalue(pins, 0, 0)), &process);
        conn->process = (int)process;
        conn->is_direct = conn->base.relative || process == PQbackendPID(conn->pg);
    }
}

/* Before the first answer, a number that no process could have gives a pooler away. */
static bool postgres_seems_pooled(const PostgresConn *conn) {
    int given = PQbackendPID(conn->pg);
    return !conn->is_direct && (conn->process || given <= 0 || given > POSTGRES_LARGEST_PROCESS);
}

static void postgres_send_set_lock_timeout(PostgresLink *link, const char *scope) {
    postgres_send(
        link, arena_printf(&link->call->arena, "SET %s lock_timeout = %lld", scope, (long long)link->lock_timeout_ms));
}

/* ---- Writes */

bool postgres_pin_session(PostgresLink *link) {
    bool may_be_pooled = !link->conn->is_direct;
    postgres_send(link, "BEGIN");
    if (may_be_pooled)
        postgres_send_inventory(link, false);
    postgres_send_session_pins(link);
    if (link->lock_timeout_ms)
        postgres_send_set_lock_timeout(link, "SESSION");
    postgres_send(link, "END");
    postgres_send(link, "BEGIN");
    postgres_send_sync(link);
    postgres_skip(link, 1);
    if (may_be_pooled)
        postgres_take_inventory(link);
    postgres_take_pins(link);
    return postgres_skip_to_sync(link);
}

int postgres_send_pins_again(PostgresLink *link, bool mends_path) {
    if (link->conn->base.relative == RELATIVE_REDSHIFT)
        return 0;
    Buffer sql = { .arena = &link->call->arena };
    if (postgres_modes(link->conn) != (link->modes & MODE_BACKSLASH_ESCAPES))
        postgres_add_quoting_pin(&sql, link, false);
    postgres_add_reported_pins(&sql, link, false, false);
    if (mends_path) { /* only where it is wrong, or a SET LOCAL would be made to last */
        Buffer pin = { .arena = sql.arena };
        postgres_add_path_pin(&pin, link, "NULL", false);
        buffer_printf(&sql,
                      ",CASE WHEN pg_catalog.strpos(pg_catalog.lower(pg_catalog.current_setting('search_path')),"
                      "'pg_catalog')::boolean THEN %s END",
                      buffer_text(&pin).ptr + (pin.len > 0 && !pin.failed));
    }
    if (!sql.len && call_ok(link->call))
        return 0;
    Buffer whole = postgres_start_pins(link);
    buffer_add(&whole, buffer_text(&sql));
    postgres_finish_pins(link, &whole, (Names){ 0 });
    return 1;
}

int postgres_send_read_pins(PostgresLink *link) {
    postgres_send(link, "SET TRANSACTION READ ONLY");
    return 1 + postgres_send_pins_again(link, true);
}

void postgres_adopt_formats(PostgresLink *link) {
    PGconn *pg = link->conn->pg;
    link->keeps_encoding = !str_is(str_of(PQparameterStatus(pg, "client_encoding")), "UTF8");
    link->keeps_formats = !str_starts_with(str_of(PQparameterStatus(pg, "DateStyle")), "ISO") ||
                          !str_is(str_of(PQparameterStatus(pg, "IntervalStyle")), "postgres");
}

/* A dump lifts the lock timeout, which would let it wait for ever. */
bool postgres_send_defaults(PostgresLink *link, const Statement *statement) {
    Arena *arena = &link->call->arena;
    Str text = statement->text;
    bool resets = statement_verb_in(statement, "reset discard");
    bool resets_all = resets && str_is_nocase(str_skip(text, text.len - 3), "all");
    bool defaults = resets || str_contains_nocase(text, STR(" default"));
    Buffer sql = postgres_start_pins(link);
    size_t empty = sql.len;
    Names params = { 0 };
    if (defaults && !link->conn->is_direct)
        postgres_add_option_pins(&sql, &params, link->target, resets_all ? STR("") : text, false);
    if (defaults && link->target->search_path && (resets_all || str_contains_nocase(text, STR("search_path"))))
        postgres_add_path_pin(
            &sql, link, postgres_add_pin_param(&sql, &params, postgres_search_path(arena, link->target->search_path)),
            false);
    if (link->lock_timeout_ms &&
        (resets_all || (str_contains_nocase(text, STR("lock_timeout")) && !strpbrk(text.ptr, "123456789"))))
        postgres_add_pin(&sql, "lock_timeout", arena_printf(arena, "'%lld'", (long long)link->lock_timeout_ms), false);
    if (sql.len > empty)
        postgres_finish_pins(link, &sql, params);
    return sql.len > empty;
}

/* ---- Reads */

/* The pins cost more than a small query does. A server process that is ours alone can keep them. */
int postgres_send_begin_read(PostgresLink *link) {
    PostgresConn *conn = link->conn;
    bool are_kept = conn->is_pinned && conn->pinned_backstop_ms == postgres_backstop_ms(link->call) &&
                    conn->pins_backslashes == postgres_wants_backslashes(link);
    int count = 1;
    if (conn->is_direct && !are_kept) {
        postgres_send(link, "BEGIN");
        postgres_send_session_pins(link);
        postgres_send(link, "END");
        count += 3;
    }
    if (conn->is_direct && conn->may_hold_statements) {
        postgres_send(link, "DEALLOCATE ALL");
        count++;
    }
    postgres_send(link, "BEGIN READ ONLY");
    if (link->lock_timeout_ms) {
        postgres_send_set_lock_timeout(link, "LOCAL");
        count++;
    }
    link->has_only_read = postgres_seems_pooled(conn);
    if (link->has_only_read)
        postgres_send_inventory(link, true);
    if (!conn->is_direct)
        postgres_send_pins(link, true);
    return count;
}

bool postgres_await_begin(PostgresLink *link, int command_count) {
    postgres_skip(link, command_count);
    if (link->has_only_read)
        postgres_take_inventory(link);
    if (!link->conn->is_direct)
        postgres_take_pins(link);
    return call_ok(link->call);
}

/* ---- What the server reports */

unsigned postgres_modes(const PostgresConn *conn) {
    bool has_escapes = conn->base.relative == RELATIVE_REDSHIFT ||
                       str_is(str_of(PQparameterStatus(conn->pg, "standard_conforming_strings")), "off");
    return has_escapes ? MODE_BACKSLASH_ESCAPES : 0;
}

const char *postgres_time_zone(PostgresLink *link) {
    const char *zone = PQparameterStatus(link->conn->pg, "TimeZone");
    return zone ? arena_string(&link->call->arena, str_of(zone)) : NULL;
}
#endif

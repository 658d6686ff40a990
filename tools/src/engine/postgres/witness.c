/* The catalog as witness: which code a statement can reach, and whether all of it only reads.
 *
 * The names in a text go to the catalog, which answers with everything that they could mean. What has a text of its
 * own (a SQL function, a view, a policy) is classified like any statement, and its names go round again. A name
 * stands for all of its overloads, so no type is ever guessed; and a label such as IMMUTABLE is never asked for. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "base/name_map.h"
#include "engine/session.h"
#include "guard/classify.h"
#include "guard/script/script.h"
#include "guard/sql/builtins.h"
#include "guard/sql/extensions.h"
#include "guard/sql/names.h"

enum { WITNESS_MOST_ROUNDS = 32, WITNESS_MOST_NAMES = 20000 };

/* What a name was used as. These letters go to the server. */
typedef enum {
    USE_CALL = 'f',
    USE_BUILTIN = 'b', /* a call that the guard took for a built-in, which a user can overload */
    USE_FIELD = 'a',   /* value.name, which calls name(value) where there is no such column */
    USE_RELATION = 'r',
    USE_SYMBOLS = 'o',
    USE_WORD = 'w', /* it may be a type */
} WitnessUse;

typedef struct {
    Session *session;
    const Statement *statement;
    bool is_strict;
    bool has_path_moved; /* by some function, for all that it calls */
    NameMap asked;
    Buffer names;      /* for the next round, as JSON */
    Names calls;       /* those among them that the catalog must know */
    const char *doubt; /* why it is not proven, or NULL */
} Witness;

/* Objects below this oid came with the server. */
#define WITNESS_OWN " >= 16384 "

#define WITNESS_NAMES                                                                                              \
    "WITH RECURSIVE named AS (SELECT w.use, w.name, w.tag, s.oid AS space FROM json_to_recordset($1::json) "       \
    "w(use text, schema text, name text, tag text) JOIN pg_namespace s ON w.schema = '*' OR s.nspname = w.schema " \
    "OR (w.schema IS NULL AND s.nspname = ANY (current_schemas(true)))), "                                         \
    "called AS (SELECT p.oid, n.tag FROM named n JOIN pg_proc p ON p.proname = n.name::name "                      \
    "AND p.pronamespace = n.space AND (n.use = 'f' OR (p.oid" WITNESS_OWN "AND (n.use = 'b' OR (n.use = 'a' "      \
    "AND p.pronargs >= 1 AND p.pronargs - p.pronargdefaults <= 1))))) "

/* Syntax such as IN, BETWEEN and LIKE uses an operator without spelling it. An operator or a cast on a user's type
 * counts only where that type is in play, unless nothing built in has the operator's name. The types are gathered in
 * an array, since the planner takes a recursion over rows for so costly that it would spend seconds compiling it. */
#define WITNESS_SURROUNDINGS                                                                                           \
    ", relations AS (SELECT c.oid FROM named n JOIN pg_class c ON n.use = 'r' AND c.relname = n.name::name "           \
    "AND c.relnamespace = n.space AND c.oid" WITNESS_OWN                                                               \
    "UNION SELECT i.inhrelid FROM relations r JOIN pg_inherits i ON i.inhparent = r.oid), "                            \
    "spelt AS (SELECT o.*, EXISTS (SELECT FROM pg_operator b WHERE b.oprname = o.oprname AND NOT b.oid" WITNESS_OWN    \
    ") AS overloads FROM pg_operator o WHERE o.oid" WITNESS_OWN "AND (o.oprname::text IN ('=', '<>', '<', '>', '<=', " \
    "'>=', '~', '!~', '~~', '~~*', '!~~', '!~~*') OR EXISTS (SELECT FROM named n WHERE n.use = 'o' "                   \
    "AND strpos(n.name, o.oprname::text) > 0))), "                                                                     \
    "seeds(t) AS (SELECT a.atttypid FROM relations r JOIN pg_attribute a ON a.attrelid = r.oid "                       \
    "UNION SELECT c.reltype FROM relations r JOIN pg_class c ON c.oid = r.oid "                                        \
    "UNION SELECT t.oid FROM named n JOIN pg_type t ON n.use = 'w' AND t.typname = n.name::name "                      \
    "AND t.typnamespace = n.space "                                                                                    \
    "UNION SELECT unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]) || p.prorettype) FROM called c "             \
    "JOIN pg_proc p ON p.oid = c.oid "                                                                                 \
    "UNION SELECT unnest(ARRAY[oprleft, oprright, oprresult]) FROM spelt WHERE NOT overloads "                         \
    "UNION SELECT casttarget FROM pg_cast WHERE castcontext = 'i' AND NOT castsource" WITNESS_OWN "), "                \
    "closure(found) AS (SELECT ARRAY(SELECT t FROM seeds WHERE t" WITNESS_OWN ") UNION SELECT ARRAY(SELECT t FROM ("   \
    "SELECT unnest(ARRAY[oid, typelem, typarray, typbasetype] "                                                        \
    "|| ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = y.typrelid)) FROM pg_type y WHERE oid = ANY (found) " \
    "UNION SELECT rngsubtype FROM pg_range WHERE rngtypid = ANY (found) "                                              \
    "UNION SELECT casttarget FROM pg_cast WHERE castsource = ANY (found) AND castcontext = 'i') s(t) "                 \
    "WHERE t" WITNESS_OWN "ORDER BY t) FROM closure), "                                                                \
    "types AS (SELECT oid FROM pg_type WHERE oid = ANY (ARRAY(SELECT unnest(found) FROM closure))), "                  \
    "absent AS (SELECT oid FROM pg_type WHERE oid" WITNESS_OWN "AND typtype <> 'd' EXCEPT SELECT oid FROM types), "    \
    "serving(oid, what) AS (SELECT oprcode::oid, 'the operator ' || oprname FROM spelt WHERE NOT overloads "           \
    "OR (oprleft NOT IN (TABLE absent) AND oprright NOT IN (TABLE absent)) "                                           \
    "UNION SELECT castfunc, 'the cast from ' || castsource::regtype || ' to ' || casttarget::regtype FROM pg_cast "    \
    "WHERE oid" WITNESS_OWN "AND castsource NOT IN (TABLE absent) AND casttarget NOT IN (TABLE absent) "               \
    "UNION SELECT f, 'the type ' || t.oid::regtype FROM types y JOIN pg_type t ON t.oid = y.oid, "                     \
    "LATERAL (SELECT unnest(ARRAY[t.typinput, t.typoutput, t.typmodin]::oid[]) "                                       \
    "UNION ALL SELECT amproc::oid FROM pg_amproc WHERE amproclefttype = t.oid "                                        \
    "UNION ALL SELECT rngcanonical::oid FROM pg_range WHERE rngtypid = t.oid) s(f) WHERE f" WITNESS_OWN ") "

/* A function's own search_path changes what the names in its body mean. Any other setting is an effect. */
#define WITNESS_FUNCTIONS(source, body)                                                                              \
    "SELECT 'function' AS kind, f.tag, f.what, p.oid::regprocedure::text AS title, p.proname::text AS name, "        \
    "NOT p.oid" WITNESS_OWN "AS is_builtin, (SELECT x.extname::text FROM pg_depend d JOIN pg_extension x "           \
    "ON x.oid = d.refobjid WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e') "          \
    "AS extension, CASE WHEN p.prokind = 'a' THEN 'aggregate' ELSE l.lanname::text END AS language, "                \
    "p.prosecdef OR p.proconfig IS NOT NULL AS moves_path, EXISTS (SELECT FROM unnest(p.proconfig) s "               \
    "WHERE s NOT LIKE 'search\\_path=%') AS has_settings, CASE WHEN l.lanname = 'sql' THEN " body " END AS text, "   \
    "'SELECT ' || pg_get_expr(p.proargdefaults, 0) AS defaults FROM (" source ") f JOIN pg_proc p ON p.oid = f.oid " \
    "JOIN pg_language l ON l.oid = p.prolang"

#define WITNESS_TEXTS                                                                                           \
    " UNION ALL SELECT kind, NULL, NULL, title, NULL, false, NULL, NULL, false, false, text, NULL FROM ("       \
    "SELECT CASE c.relkind WHEN 'v' THEN 'view' ELSE 'foreign table' END, c.oid::regclass::text, "              \
    "CASE c.relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END FROM relations r JOIN pg_class c ON c.oid = r.oid " \
    "AND c.relkind IN ('v', 'f') "                                                                              \
    "UNION ALL SELECT 'policy', quote_ident(p.polname) || ' on ' || p.polrelid::regclass, "                     \
    "'SELECT ' || pg_get_expr(p.polqual, p.polrelid) FROM relations r JOIN pg_policy p ON p.polrelid = r.oid "  \
    "AND p.polcmd IN ('r', '*') AND p.polqual IS NOT NULL "                                                     \
    "UNION ALL SELECT 'domain', k.contypid::regtype::text, 'SELECT ' || pg_get_expr(k.conbin, 0) FROM types y " \
    "JOIN pg_constraint k ON k.contypid = y.oid AND k.conbin IS NOT NULL) t(kind, title, text)"

/* From PostgreSQL 14 a body can be stored parsed. The rest of the function's definition then leads it. */
#define WITNESS_BODY \
    "coalesce(nullif(p.prosrc, ''), substring(pg_get_functiondef(p.oid) FROM '\\n((RETURN |BEGIN ATOMIC\\n).*)$'))"
#define WITNESS_CALLED "SELECT oid, tag, NULL::text AS what FROM called"

static const char *witness_query(Arena *arena, bool is_strict) {
    if (!is_strict)
        return WITNESS_NAMES WITNESS_FUNCTIONS(WITNESS_CALLED, WITNESS_BODY);
    return arena_printf(arena, "%s%s%s", WITNESS_NAMES, WITNESS_SURROUNDINGS,
                        WITNESS_FUNCTIONS(WITNESS_CALLED " UNION SELECT oid, NULL, what FROM serving", WITNESS_BODY)
                            WITNESS_TEXTS);
}

static Arena *witness_arena(const Witness *witness) {
    return &witness->session->call->arena;
}

static const char *witness_trusted(const Witness *witness) {
    return witness->session->settings ? witness->session->settings->trusted_functions : NULL;
}

static void witness_doubt(Witness *witness, const char *format, ...) PRINTF_LIKE(2, 3);
static void witness_doubt(Witness *witness, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!witness->doubt)
        witness->doubt = arena_vprintf(witness_arena(witness), format, arguments);
    va_end(arguments);
}

/* ---- The names in a text */

/* schema is NULL for the search path, or "*" for any. */
static void witness_ask_about(Witness *witness, WitnessUse use, const char *schema, const char *name) {
    Arena *arena = witness_arena(witness);
    const char *tag = arena_printf(arena, "%c%s%s%s", use, schema ? schema : "", schema ? "." : "", name);
    if (name_map_get(&witness->asked, str_of(tag)) || !name_map_put(&witness->asked, str_of(tag), 0))
        return;
    if (witness->asked.count > WITNESS_MOST_NAMES)
        witness_doubt(witness, "it has more than %d names to look up", WITNESS_MOST_NAMES);
    if (use == USE_CALL)
        names_add(arena, &witness->calls, tag);
    Buffer *out = &witness->names;
    json_add_comma(out);
    buffer_printf(out, "{\"use\":\"%c\"", use);
    json_add_string_member(out, "schema", schema);
    json_add_string_member(out, "name", name);
    json_add_string_member(out, "tag", tag);
    buffer_add_char(out, '}');
}

static const char *witness_name_of(Arena *arena, const Token *token) {
    if (token->kind == TOKEN_WORD)
        return str_lower(arena, token->text);
    Buffer name = { .arena = arena };
    Str quoted = token_name(token);
    for (size_t i = 0; i < quoted.len; i += quoted.ptr[i] == '"' ? 2 : 1)
        buffer_add_char(&name, quoted.ptr[i]);
    return buffer_text(&name).ptr;
}

static void witness_take_tokens(Witness *witness, const Statement *text) {
    Arena *arena = witness_arena(witness);
    Tokenizer tokenizer = sql_tokenizer_at(text, text->text.ptr);
    Token token, previous = { .kind = TOKEN_END };
    Str symbols = { 0 };
    do {
        tokenizer_next(&tokenizer, &token);
        if (symbols.len && (token.kind != TOKEN_SYMBOL || token.text.ptr != symbols.ptr + symbols.len)) {
            witness_ask_about(witness, USE_SYMBOLS, "pg_catalog", arena_string(arena, symbols));
            symbols.len = 0;
        }
        if (token.kind == TOKEN_SYMBOL)
            symbols = (Str){ symbols.len ? symbols.ptr : token.text.ptr, symbols.len + 1 };
        else if (token.kind == TOKEN_ESCAPED_NAME)
            witness_doubt(witness, "a name is written with Unicode escapes");
        else if (token_is_name(&token))
            witness_ask_about(witness, USE_WORD, "*", witness_name_of(arena, &token));
        if (token_is_name(&token) && previous.kind == TOKEN_DOT)
            witness_ask_about(witness, USE_FIELD, "*", witness_name_of(arena, &token));
        previous = token;
    } while (token.kind != TOKEN_END && !witness->doubt && !arena->exhausted);
}

/* path is where a name without a schema is looked for. */
static void witness_take_names(Witness *witness, const Statement *text, const char *path) {
    const Outline *outline = text->outline;
    for (size_t i = 0; i < outline->function_count; i++) {
        const OutlineFunction *function = &outline->functions[i];
        if (!function->is_trusted && (witness->is_strict || !function->is_builtin))
            witness_ask_about(witness, function->is_builtin ? USE_BUILTIN : USE_CALL,
                              function->schema ? function->schema : path, function->name);
    }
    if (!witness->is_strict)
        return;
    if (outline->unplaced && !str_is(str_of(text->verdict.verb), "show"))
        witness_doubt(witness, "its tables cannot all be told: %s", outline->unplaced);
    for (size_t i = 0; i < outline->relation_count; i++) {
        const OutlineRelation *relation = &outline->relations[i];
        if (!relation->is_cte)
            witness_ask_about(witness, USE_RELATION, relation->schema ? relation->schema : path, relation->name);
    }
    witness_take_tokens(witness, text);
}

/* A file can change its search path as it goes. */
static void witness_take_file(Witness *witness) {
    Script *script = script_open(witness_arena(witness), witness->statement, witness_trusted(witness));
    Arena scratch = { 0 };
    for (ScriptStep step; script && !witness->doubt && script_next(script, &scratch, &step); arena_reset(&scratch))
        if (step.role == ROLE_STATEMENT)
            witness_take_names(witness, &step.statement, "*");
    witness_arena(witness)->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}

/* ---- What the catalog says */

static void witness_judge_statement(Witness *witness, const Statement *text, const char *owner, const char *path) {
    if (text->verdict.class == CLASS_READ ||
        (text->verdict.class == CLASS_UNPROVEN && text->verdict.doubts_only_functions))
        witness_take_names(witness, text, path);
    else
        witness_doubt(witness, "in %s, %s", owner, text->verdict.reason);
}

static void witness_judge_text(Witness *witness, Str sql, const char *owner, const char *path) {
    Arena *arena = witness_arena(witness);
    sql = str_trim(sql);
    if (str_take(&sql, "RETURN "))
        sql = str_of(arena_printf(arena, "SELECT %.*s", STR_ARG(sql)));
    else if (str_ends_with(sql, "END") && str_take(&sql, "BEGIN ATOMIC"))
        sql.len -= strlen("END");
    Statement text = { .engine = ENGINE_POSTGRES,
                       .text = arena_copy(arena, sql),
                       .server = witness->statement->server };
    classify(arena, &text, witness_trusted(witness));
    for (size_t i = 0; i < text.part_count; i++)
        witness_judge_statement(witness, &text.parts[i], owner, path);
    if (!text.part_count)
        witness_judge_statement(witness, &text, owner, path);
}

static bool witness_trusts(const Witness *witness, Str name) {
    Arena *arena = witness_arena(witness);
    Statement call = { .engine = ENGINE_POSTGRES, .text = str_of(arena_printf(arena, "SELECT %s()", name.ptr)) };
    classify(arena, &call, witness_trusted(witness));
    return call.verdict.class == CLASS_READ && call.outline->function_count == 1 &&
           call.outline->functions[0].is_trusted && str_is(name, call.outline->functions[0].name);
}

/* A function that was judged under the session's path may be called again under the moved one, so all is asked anew. */
static void witness_judge_body(Witness *witness, const Row *row, const char *title) {
    if (!witness->has_path_moved && row_flag(row, "moves_path")) {
        witness->has_path_moved = true;
        witness->asked = (NameMap){ .arena = witness_arena(witness) };
    }
    witness_judge_text(witness, row_text(row, "text"), title, witness->has_path_moved ? "*" : NULL);
    if (row_text(row, "defaults").len)
        witness_judge_text(witness, row_text(row, "defaults"), title, NULL);
}

static void witness_judge_function(Witness *witness, const Row *row) {
    Str what = row_text(row, "what"), name = row_text(row, "name"), extension = row_text(row, "extension");
    Str language = row_text(row, "language");
    const char *title = arena_printf(witness_arena(witness), "the function %s%s%s%s", row_text(row, "title").ptr,
                                     what.len ? " (behind " : "", what.ptr, what.len ? ")" : "");
    /* What serves a known extension's types and operators has too many names to list, and cannot be called by them. */
    if (what.len ? extension_is_known(extension) || witness_trusts(witness, name)
                 : extension_function_is_pure(extension, name))
        return;
    if (row_flag(row, "is_builtin")) {
        if (!sorted_words_contain(builtins(BUILTINS_POSTGRES), name))
            witness_doubt(witness, "%s is built in, but not pure", title);
    } else if (!str_is(language, "sql") && extension.len) {
        witness_doubt(witness, "%s, of the extension %s, is not known to be pure", title, extension.ptr);
    } else if (!str_is(language, "sql")) {
        witness_doubt(witness, "%s is not written in SQL (%s), so what it does cannot be read", title, language.ptr);
    } else if (row_flag(row, "has_settings")) {
        witness_doubt(witness, "%s changes a setting", title);
    } else {
        witness_judge_body(witness, row, title);
    }
}

static void witness_judge_row(Witness *witness, const Row *row) {
    Str kind = row_text(row, "kind"), text = row_text(row, "text");
    const char *title = arena_printf(witness_arena(witness), "the %s %s", kind.ptr, row_text(row, "title").ptr);
    if (str_is(kind, "function"))
        witness_judge_function(witness, row);
    else if (text.len)
        witness_judge_text(witness, text, title, NULL);
    else
        witness_doubt(witness, "%s is read by a wrapper, which can do anything", title);
}

static bool witness_hear_round(Witness *witness) {
    Arena *arena = witness_arena(witness);
    Buffer params = { .arena = arena };
    NameMap found = { .arena = arena };
    Names calls = witness->calls;
    Rows rows;
    buffer_add_char(&witness->names, ']');
    buffer_add_char(&params, '[');
    json_add_string(&params, buffer_text(&witness->names));
    buffer_add_char(&params, ']');
    witness->names.len = 1;
    witness->calls = (Names){ 0 };
    if (!session_ask_sql(witness->session, witness_query(arena, witness->is_strict), buffer_text(&params).ptr, &rows))
        return false;
    for (size_t i = 0; i < rows.count && !witness->doubt; i++) {
        name_map_put(&found, row_text(&rows.items[i], "tag"), 0);
        witness_judge_row(witness, &rows.items[i]);
    }
    for (size_t i = 0; i < calls.count; i++)
        if (!name_map_get(&found, str_of(calls.items[i])))
            witness_doubt(witness, "the catalog has no function \"%s\"",
                          calls.items[i] + 1 + 2 * (calls.items[i][1] == '*'));
    return call_ok(witness->session->call);
}

bool witness_in_postgres(Session *session, const Statement *statement, bool is_strict, const char **doubt) {
    Arena *arena = &session->call->arena;
    Witness witness = { session, statement, is_strict, .asked = { .arena = arena }, .names = { .arena = arena } };
    buffer_add_char(&witness.names, '[');
    if (statement->is_file)
        witness_take_file(&witness);
    else
        witness_take_names(&witness, statement, NULL);
    for (int round = 0; witness.names.len > 1 && !witness.doubt; round++)
        if (round == WITNESS_MOST_ROUNDS)
            witness_doubt(&witness, "it reaches code more than %d levels deep", WITNESS_MOST_ROUNDS);
        else if (!witness_hear_round(&witness))
            return false;
    *doubt = witness.doubt;
    return call_ok(session->call);
}

#endif

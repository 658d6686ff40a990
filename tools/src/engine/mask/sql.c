/* The judgement of a SQL statement, a script or a file. */
#include "engine/mask/reach.h"
#include "engine/mask/rules.h"
#include "engine/mask/source.h"
#include "engine/steps.h"
#include "guard/script/script.h"
#include "guard/sql/names.h"

/* Statements without an outline that run no code of their own, and move no rows but those of tables that they name. */
#define MASK_SQL_PLAIN_VERBS                                                                                           \
    "select values table insert update delete replace merge explain create alter drop truncate comment grant revoke "  \
    "analyze vacuum reindex refresh optimize cluster call copy begin start commit end rollback savepoint release set " \
    "reset use lock unlock pragma"

/* Unless they hold one of these: stored code, other servers, files. */
#define MASK_SQL_FAR_WORDS                                                                                      \
    "function procedure trigger event rule extension server subscription publication virtual foreign language " \
    "operator cast aggregate outfile dumpfile infile program rename system global persist federated connect "   \
    "mrg_myisam"

#define MASK_SQL_TELLING_SHOWS                                                                                         \
    "processlist engine innodb binlog relaylog explain analyze profile profiles warnings errors user_variables slave " \
    "replica query_response_time"

/* A name that the survey lacks may be a new partition or function, which only a new survey would connect. */
static void mask_sql_freshen(Session *session, const Outline *outline) {
    bool is_known = !outline->unplaced;
    for (const OutlineRelation *each = outline->relations;
         is_known && each && each < outline->relations + outline->relation_count; each++)
        is_known = each->is_cte || reach_is_door(session, each->schema, each->name) ||
                   words_contain(mask_dialect(session)->open_tables, str_of(each->name)) ||
                   survey_name(session, each->schema, each->name) & (NAME_IS_TABLE | NAME_IS_DERIVED);
    for (const OutlineFunction *each = outline->functions;
         is_known && each && each < outline->functions + outline->function_count; each++)
        is_known =
            each->is_builtin || survey_name(session, each->schema, each->name) & (NAME_IS_PURE | NAME_IS_ROUTINE);
    if (!is_known && survey_of(session, NULL))
        survey_renew(session);
}

/* The first bare word of a statement that is one of these, or else its end. */
static Token mask_sql_find(const Statement *statement, const char *words) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, statement->text.ptr);
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token.kind != TOKEN_END && !token_in(&token, words));
    return token;
}

static const char *mask_sql_word_in(Veil *veil, const Statement *statement, const char *words) {
    Token token = mask_sql_find(statement, words);
    return token.kind == TOKEN_END ? NULL : arena_string(veil->arena, token.text);
}

/* Whether one of these words is what a SHOW is about. */
static bool mask_sql_shows(const Statement *statement, const char *words) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, statement->text.ptr);
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token_in(&token, "show extended full"));
    return token_in(&token, words);
}

/* SHOW TABLES, SHOW TABLE STATUS and PRAGMA table_list have a row for each table. */
static void mask_sql_sift_tables(Veil *veil, const Statement *statement) {
    bool is_pragma = !statement_verb_in(statement, "show");
    Token from = mask_sql_find(statement, "from in where"), schema;
    veil->name_column = is_pragma ? "name" : "";
    veil->name_schema = is_pragma ? "main" : NULL;
    if (token_in(&from, "from in")) {
        Tokenizer tokenizer = sql_tokenizer_at(statement, from.text.ptr + from.text.len);
        tokenizer_next(&tokenizer, &schema);
        veil->name_schema = sql_name_of_token(veil->arena, statement->engine, &schema);
    }
    if (mask_sql_shows(statement, "open") || !veil->is_read)
        veil_object(veil, "db_schema lists the others.", "it would list hidden tables");
}

/* SHOW, DESCRIBE and PRAGMA tell of structure, which is no secret where a table is only masked. */
static void mask_sql_judge_showing(Veil *veil, const Statement *statement) {
    const char *word = statement_verb_in(statement, "show") ? mask_sql_word_in(veil, statement, MASK_SQL_TELLING_SHOWS)
                                                            : mask_sql_word_in(veil, statement, "connection");
    Reach whole = { .session = veil->session }, rest = whole;
    if (veil->is_read && statement->engine == ENGINE_MYSQL && mask_sql_shows(statement, "processlist")) {
        veil->all_but = "id user host db command time state progress";
        veil->withholds = true;
        veil_touch(veil, "processlist", "Info");
        return;
    }
    if (veil->is_read && mask_sql_shows(statement, "engine") && mask_sql_word_in(veil, statement, "innodb") &&
        mask_sql_word_in(veil, statement, "status")) {
        veil->shows_monitor = true;
        return;
    }
    if (word)
        veil_object(veil, "db_health shows what the server is doing.", "with %s it can show other sessions' statements",
                    word);
    if (reach_through_text(&whole, sql_tokenizer_at(statement, statement->text.ptr)) && whole.hidden)
        reach_forbid(veil, &whole);
    Token query = mask_sql_find(statement, "where select values with");
    if (query.kind != TOKEN_END && reach_through_text(&rest, sql_tokenizer_at(statement, query.text.ptr)))
        veil_object(veil, "Leave its condition out, or read information_schema.", "it %s", rest.way);
    if (veil->hide && (statement_verb_in(statement, "pragma") ? str_contains_nocase(statement->text, STR("table_list"))
                                                              : mask_sql_shows(statement, "tables table open")))
        mask_sql_sift_tables(veil, statement);
}

static void mask_sql_judge_by_names(Veil *veil, const Statement *statement) {
    Reach reach = { .session = veil->session };
    bool is_read = statement->verdict.class == CLASS_READ;
    if (reach_through_text(&reach, sql_tokenizer_at(statement, statement->text.ptr)) && reach.hidden)
        reach_forbid(veil, &reach);
    if (reach.way)
        veil_object(veil, is_read ? "Write it as a plain SELECT, and send it by itself." : NULL,
                    "it %s, and cannot be masked (%s)", reach.way,
                    statement->outline->unplaced ? statement->outline->unplaced
                                                 : "the file has changed what names mean");
    if (is_read)
        return;
    const char *word =
        mask_sql_word_in(veil, statement, statement_verb_in(statement, "vacuum") ? "into" : MASK_SQL_FAR_WORDS);
    if (statement_verb_in(statement, "copy") && !mask_sql_word_in(veil, statement, "stdin stdout"))
        word = "COPY";
    if (word || !statement_verb_in(statement, MASK_SQL_PLAIN_VERBS))
        veil_object(veil, NULL, "nothing shows which tables it reaches (%s)",
                    word ? word : str_of(statement->verdict.verb).ptr);
}

/* DDL can take a table out of the rules' reach without naming a masked column. */
static void mask_sql_judge_loosening(Veil *veil, const Statement *statement) {
    Session *session = veil->session;
    const Outline *outline = statement->outline;
    const OutlineDdl *ddl = &outline->ddl;
    bool drops = statement_verb_in(statement, "drop"), alters = statement_verb_in(statement, "alter");
    const MaskSurvey *survey = drops || alters ? survey_of(session, NULL) : NULL;
    if (!survey)
        return;
    bool is_on_tables = words_contain("table view materialized*", str_of(ddl->kind));
    bool goes_far =
        drops && !is_on_tables &&
        (words_contain("schema database", str_of(ddl->kind)) || mask_sql_word_in(veil, statement, "cascade owned"));
    if (goes_far && (veil->hide || survey->has_linked))
        veil_object(veil, NULL, "it may drop hidden tables, or a key through which a column is masked");
    bool unlinks = drops;
    for (size_t i = 0; i < ddl->action_count; i++)
        unlinks |= ddl->actions[i].kind == ALTER_DROP_CONSTRAINT ||
                   (ddl->actions[i].kind == ALTER_DROP_COLUMN && statement->engine == ENGINE_POSTGRES);
    for (const OutlineObject *each = ddl->objects; each && each < ddl->objects + ddl->object_count; each++) {
        unsigned bits = survey_name(session, each->schema, each->name);
        if (unlinks && is_on_tables && bits & NAME_IS_LINKED)
            veil_object(veil, "Ask the user to give the columns at both ends of the key a rule of their own.",
                        "it may drop a key of \"%s\" through which a column is masked", each->name);
        /* PostgreSQL's ALTER INDEX renames a table just as well. */
        if (alters && !is_on_tables && bits & NAME_IS_GUARDED)
            veil_object(veil, NULL, "\"%s\" is a masked or hidden table, which it may rename", each->name);
    }
}

static bool mask_sql_is_showing(const Statement *statement) {
    return statement->verdict.class == CLASS_READ && statement->outline->unplaced &&
           statement_verb_in(statement, "show describe desc pragma");
}

/* After a USE of another database, names mean tables that no survey has seen. */
static bool mask_sql_leaves_database(Session *session, const Statement *statement) {
    if (!statement_verb_in(statement, "use"))
        return false;
    Token use = mask_sql_find(statement, "use"), name;
    Tokenizer tokenizer = sql_tokenizer_at(statement, use.text.ptr + use.text.len);
    tokenizer_next(&tokenizer, &name);
    return !token_is_name(&name) || !str_is(str_of(session->target->database),
                                            sql_name_of_token(&session->call->arena, statement->engine, &name));
}

/* Where names have moved, the catalog no longer says which table one means. */
static bool mask_sql_judge_one(Veil *veil, const Statement *statement, bool have_names_moved) {
    const Outline *outline = statement->outline;
    if (mask_sql_is_showing(statement)) {
        mask_sql_judge_showing(veil, statement);
    } else if (outline->unplaced || have_names_moved) {
        mask_sql_judge_by_names(veil, statement);
    } else if (!veil->is_read || outline->write_count) {
        blind_judge(veil, statement);
    } else {
        const MaskSources *sources = sources_of(veil, statement, NULL, 0);
        if (sources && !veil->objection && shadow_statement(veil, sources) && !veil->objection)
            sources_touch(veil, sources);
    }
    mask_sql_judge_loosening(veil, statement);
    if (mask_sql_leaves_database(veil->session, statement))
        veil_object(veil, "Leave USE out, and choose the database in the call.", "it moves to another database");
    return call_ok(veil->session->call);
}

static bool mask_sql_judge_file(Veil *veil) {
    Session *session = veil->session;
    Script *script = script_open(veil->arena, veil->statement, session->settings->trusted_functions);
    bool have_names_moved = false;
    Arena scratch = { 0 };
    for (ScriptStep step; script && !veil->is_forbidden && script_next(script, &scratch, &step);
         arena_reset(&scratch)) {
        bool had_objection = veil->objection != NULL;
        if (!mask_sql_judge_one(veil, &step.statement, have_names_moved))
            break;
        if (veil->objection && !had_objection)
            veil->objection = arena_printf(veil->arena, "at line %zu %s", step.line, veil->objection);
        if (veil->objection && !had_objection && step.statement.verdict.is_query)
            veil->advice = "Send that query by itself, so that it can be given pseudonyms.";
        have_names_moved |= step.moves_names;
    }
    veil->arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return call_ok(session->call);
}

bool mask_sql_judge(Veil *veil) {
    Session *session = veil->session;
    const Statement *statement = veil->statement;
    const Outline *outline = statement->outline;
    if (!mask_sql_is_showing(statement))
        mask_sql_freshen(session, outline);
    if (!survey_check_rules(session))
        return false;
    if (statement->is_file || statement->part_count)
        veil->is_read = false;
    if (!veil->is_read && str_contains(statement->text, "'" MASK_PREFIX))
        veil_object(veil, "Choose the rows by their ids, and leave masked columns as they are.",
                    "it holds a pseudonym, which a write would take for a real value");
    veil->gives_only_counts =
        outline->ddl.kind || (outline->write && !outline->write->returning.ptr && !outline->explained.ptr);
    if (statement->is_file)
        return mask_sql_judge_file(veil);
    for (size_t i = 0; i < statement->part_count; i++)
        mask_sql_judge_one(veil, &statement->parts[i], i > 0);
    return statement->part_count ? call_ok(session->call) : mask_sql_judge_one(veil, statement, false);
}

static bool mask_sql_scout(Reach *reach, const Statement *statement) {
    return (mask_sql_is_showing(statement) && mask_sql_shows(statement, "processlist engine")) ||
           mask_sql_leaves_database(reach->session, statement) ||
           reach_through_text(reach, sql_tokenizer_at(statement, statement->text.ptr));
}

bool mask_sql_may_reach(Session *session, const Statement *statement) {
    Arena *arena = &session->call->arena, scratch = { 0 };
    Reach reach = { .session = session, .is_scouting = true, .fires_triggers = statement->verdict.class != CLASS_READ };
    if (!mask_sql_is_showing(statement))
        mask_sql_freshen(session, statement->outline);
    if (!statement->is_file)
        return mask_sql_scout(&reach, statement);
    Script *script = script_open(arena, statement, session->settings->trusted_functions);
    bool is_found = false;
    for (ScriptStep step; script && !is_found && script_next(script, &scratch, &step); arena_reset(&scratch))
        is_found = mask_sql_scout(&reach, &step.statement);
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return is_found;
}

bool mask_sql_hides(Session *session, const char *schema, const char *table) {
    if (schema)
        return survey_holds(session, (MaskName){ schema, table, NULL });
    const MaskTable *found =
        survey_name(session, NULL, table) & NAME_IS_GUARDED ? survey_describe(session, NULL, table) : NULL;
    return (found && found->is_hidden) || !call_ok(session->call);
}

bool mask_sql_covers(Session *session, const char *schema, const char *table, const char *column) {
    bool is_guarded = survey_name(session, schema, table) & NAME_IS_GUARDED;
    const MaskTable *found = is_guarded ? survey_describe(session, schema, table) : NULL;
    const MaskColumn *described = found && column ? survey_column(found, column) : NULL;
    if (described || !call_ok(session->call))
        return !described || described->is_masked;
    /* The table may have gained a column since it was last seen. */
    return (!column && found && found->has_masks) ||
           mask_rules_match_column(veil_mask_rules(session), schema, table, column);
}

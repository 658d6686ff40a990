/* The impact of a file: that of each statement, as far as it does not hang on the ones before, and their sum. */
#include "engine/change/sql.h"

#include "base/clock.h"
#include "engine/file/plan.h"
#include "engine/steps.h"
#include "guard/script/script.h"
#include "guard/sql/names.h"

/* Past these, only destructive statements are listed, and then none; and a statement is told from its text alone. */
enum { FILE_MOST_LISTED = 200, FILE_MOST_ASSESSED = 400, FILE_ASSESSING_MS = 5000 };

/* The functions that tell what the session's earlier statements have done. */
#define FILE_LOOKS_BACK "last_insert_id last_insert_rowid row_count found_rows changes total_changes currval lastval"

enum { EARLIER_ROWS = 1, EARLIER_SHAPE = 2, EARLIER_ANEW = 4 /* made, dropped or renamed */ };

/* What the statements so far have done. */
typedef struct Earlier {
    NameMap tables;    /* to each, by its name in lower case, without a schema */
    unsigned anything; /* to any table, for all that can be told */
} Earlier;

typedef struct {
    Impact *whole;
    ChangeTables *tables;
    Arena *arena;
    Arena scratch; /* the statement at hand */
    Earlier earlier;
    size_t assessed;
    int64_t spent_ms; /* on those */
    bool may_roll_back;

    /* A dump is thousands of inserts into one table, and what holds for the first holds for the rest. */
    Str inserted_text;
    ImpactChange inserted;
} FileImpact;

/* ---- What has gone before */

static unsigned file_done_to(const Earlier *earlier, Arena *scratch, const char *table) {
    const NameEntry *entry = name_map_get(&earlier->tables, str_of(str_lower(scratch, str_of(table))));
    return earlier->anything | (entry ? (unsigned)entry->value : 0);
}

static void file_note(FileImpact *file, const char *table, unsigned done) {
    NameEntry *entry = name_map_get(&file->earlier.tables, str_of(str_lower(&file->scratch, str_of(table))));
    if (entry)
        entry->value |= done;
    else
        name_map_put(&file->earlier.tables, str_of(str_lower(file->arena, str_of(table))), done);
}

/* A view, a partition or a policy can show the rows of a table with another name. */
void assess_depends_on(Assessment *assessment, const ChangeTable *table, bool needs_rows) {
    const Earlier *earlier = assessment->earlier;
    if (!earlier)
        return;
    bool shows_others = table->is_view || table->is_filtered || table->is_partitioned || table->has_heirs ||
                        !str_equal(str_of(table->family), str_of(table->id));
    assessment->is_provisional |=
        file_done_to(earlier, assessment->source.arena, table->name) >= (needs_rows ? EARLIER_ROWS : EARLIER_SHAPE) ||
        (needs_rows && shows_others && earlier->tables.count);
}

static void file_note_statement(FileImpact *file, const Statement *statement, const Impact *impact) {
    const Outline *outline = statement->outline;
    const OutlineDdl *ddl = &outline->ddl;
    Str verb = str_of(statement->verdict.verb);
    for (size_t i = 0; i < impact->change_count; i++)
        if (impact->changes[i].name)
            file_note(file, impact->changes[i].name,
                      impact->changes[i].action <= CHANGE_TRUNCATE ? EARLIER_ROWS : EARLIER_SHAPE);
    if (impact->is_open_ended || impact->triggers.count || (outline->write_count && !statement->verdict.is_plannable))
        file->earlier.anything |= outline->write_count ? EARLIER_ROWS : EARLIER_SHAPE;
    if (outline->write_count)
        return;
    file->inserted_text = STR("");
    for (size_t i = 0; i < outline->relation_count; i++)
        if (outline->relations[i].place >= PLACE_OBJECT)
            file_note(file, outline->relations[i].name, EARLIER_SHAPE);
    if (ddl->table.name)
        file_note(file, ddl->table.name, EARLIER_SHAPE);
    bool is_anew = words_contain("create drop rename", verb) && !(ddl->is_conditional && str_is(verb, "create"));
    for (size_t i = 0; i < ddl->action_count; i++)
        if (ddl->actions[i].kind == ALTER_RENAME_TABLE && ddl->actions[i].new_name) {
            file_note(file, ddl->actions[i].new_name, EARLIER_ANEW);
            is_anew = true;
        }
    for (size_t i = 0; i < ddl->object_count; i++)
        file_note(file, ddl->objects[i].name, is_anew ? EARLIER_ANEW : EARLIER_SHAPE);
    /* A unique index decides what conflicts, and DROP INDEX need not name its table. */
    if (str_is(str_of(ddl->kind), "index") && !ddl->table.name)
        file->earlier.anything |= EARLIER_ROWS;
    if (!words_contain("table view index materialized* sequence type trigger", str_of(ddl->kind)) &&
        !str_is(verb, "create"))
        file->earlier.anything |= EARLIER_SHAPE;
}

/* Most settings may change what a later statement means or reaches: a zone, a role, whether keys hold. */
static void file_note_setting(FileImpact *file, const ScriptStep *step) {
    Source source = { file->whole->session, &file->scratch, &step->statement };
    if (step->moves_names)
        file->earlier.anything |= EARLIER_ANEW;
    else if (strchr(step->statement.text.ptr, ',') ||
             !derive_has_word(&source, step->statement.text.ptr,
                              "lock_timeout statement_timeout idle_in_transaction_session_timeout lock_wait_timeout "
                              "innodb_lock_wait_timeout busy_timeout client_min_messages application_name "
                              "sql_safe_updates"))
        file->earlier.anything |= EARLIER_ROWS;
    file->inserted_text = STR("");
}

/* ---- One statement */

static bool file_has_variable(const Source *source) {
    Tokenizer tokenizer = derive_tokenizer(source, source->statement->text.ptr);
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token.kind != TOKEN_END && token.kind != TOKEN_VARIABLE);
    return token.kind == TOKEN_VARIABLE;
}

/* Whether what it names is there already, so that reading it can tell anything. */
static bool file_can_be_read(FileImpact *file, const Statement *statement) {
    const Outline *outline = statement->outline;
    for (size_t i = 0; i < outline->relation_count; i++)
        if (file_done_to(&file->earlier, &file->scratch, outline->relations[i].name) >= EARLIER_ANEW)
            return false;
    return file->tables->dialect && file->assessed < FILE_MOST_ASSESSED && file->spent_ms < FILE_ASSESSING_MS &&
           file->earlier.anything < EARLIER_ANEW && !file_has_variable(&(Source){ .statement = statement });
}

static bool file_assess(FileImpact *file, Impact *impact) {
    const Outline *outline = impact->statement->outline;
    Assessment assessment = { .impact = impact,
                              .tables = file->tables,
                              .source = { impact->session, file->arena, impact->statement },
                              .earlier = &file->earlier };
    int64_t start = clock_steady_ms();
    file->assessed++;
    if (file->whole->statement_count > 1 &&
        derive_calls(&assessment.source, impact->statement->text.ptr, FILE_LOOKS_BACK)) {
        const OutlineWrite *write = outline->write;
        impact->skips_sample = true;
        assessment.is_provisional = !write || outline->write_count > 1 || !write->row_count || write->conflict.action;
    }
    for (size_t i = 0; file->earlier.tables.count + file->earlier.anything && i < outline->relation_count; i++) {
        const OutlineRelation *relation = &outline->relations[i];
        if (relation->is_cte || relation->place >= PLACE_TARGET)
            continue;
        const ChangeTable *table = change_table_named(file->tables, relation->schema, relation->name);
        if (table)
            assess_depends_on(&assessment, table, true);
        assessment.is_provisional |= !table;
    }
    if (!impact_forgive(impact) || !assess_statement(&assessment))
        return false;
    if (assessment.is_provisional && impact->change_count && !impact->changes->is_rowless)
        impact_warn(impact, "It depends on an earlier statement, so its figures are those of the data as it is now.");
    impact->walk = NULL;
    file->spent_ms += clock_steady_ms() - start;
    return true;
}

/* The target of an INSERT that lists its rows and meets no others; or nothing. */
static Str file_plain_target(const Statement *statement) {
    const OutlineWrite *write = statement->outline->write;
    bool is_plain = write && statement->outline->write_count == 1 && write->row_count && write->target_count == 1 &&
                    !write->conflict.action && !statement->outline->function_count;
    return is_plain ? write->targets->text : STR("");
}

/* COPY has a line for each row, but in CSV a value may hold line ends, and the first line may be a header. */
static void file_count_copied(Impact *impact, Arena *arena, const ScriptStep *step) {
    EngineId engine = step->statement.engine;
    Tokenizer tokenizer = sql_tokenizer_at(&step->statement, step->statement.text.ptr);
    Token verb, first, dot, second;
    Token *const tokens[] = { &verb, &first, &dot, &second };
    for (size_t i = 0; i < COUNT_OF(tokens); i++)
        tokenizer_next(&tokenizer, tokens[i]);
    ImpactChange *change = ARENA_PUSH(arena, impact->changes, impact->change_count);
    if (!change)
        return;
    *change = (ImpactChange){ .action = CHANGE_INSERT, .basis = BASIS_ESTIMATED };
    change->schema = dot.kind == TOKEN_DOT ? sql_name_of_token(arena, engine, &first) : NULL;
    change->name = sql_name_of_token(arena, engine, change->schema ? &second : &first);
    change->table = assess_label(arena, engine, change->schema, change->name);
    for (Str rest = step->copy_data, line; str_next_field(&rest, '\n', &line);)
        change->rows++;
}

/* What is not listed lives only until the next statement. */
static bool file_work_out(FileImpact *file, Impact *impact, bool is_listed) {
    const Statement *statement = impact->statement;
    Arena *arena = is_listed ? file->arena : &file->scratch;
    Str target = file_plain_target(statement);
    if (target.len && str_equal(target, file->inserted_text)) {
        if (ARENA_PUSH(arena, impact->changes, impact->change_count)) {
            *impact->changes = file->inserted;
            impact->changes->rows = (int64_t)statement->outline->write->row_count;
        }
        return true;
    }
    if (!file_can_be_read(file, statement)) {
        assess_text(impact, arena, statement);
        /* Its cascades and triggers have not been looked at. */
        file->earlier.anything |= statement->outline->write_count ? EARLIER_ROWS : 0;
        return true;
    }
    if (!file_assess(file, impact))
        return false;
    if (target.len && impact->change_count == 1) {
        file->inserted_text = arena_copy(file->arena, target);
        file->inserted = *impact->changes;
    }
    return true;
}

/* ---- The sum */

static const char *file_keep(FileImpact *file, const char *text) {
    return text ? arena_string(file->arena, str_of(text)) : NULL;
}

static void file_add_to_sum(FileImpact *file, const Impact *part) {
    Impact *whole = file->whole;
    for (size_t i = 0; i < part->change_count; i++) {
        size_t count = whole->change_count;
        impact_add(whole, part->changes[i]);
        if (whole->change_count == count)
            continue;
        ImpactChange *added = &whole->changes[count];
        const char **texts[] = { &added->table, &added->schema, &added->name, &added->kind };
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            *texts[j] = file_keep(file, *texts[j]);
    }
    for (size_t i = 0; i < part->sample_count && whole->sample_count < IMPACT_SAMPLE_ROWS; i++)
        whole->samples[whole->sample_count++] = part->samples[i]; /* with the pseudonyms that it has already */
    for (size_t i = 0; i < part->triggers.count; i++)
        if (!names_contain(whole->triggers, part->triggers.items[i]))
            names_add(file->arena, &whole->triggers, part->triggers.items[i]);
    whole->is_open_ended |= part->is_open_ended;
}

static void file_list(FileImpact *file, const ScriptStep *step, Impact impact) {
    Impact *whole = file->whole, *kept = ARENA_NEW(file->arena, Impact);
    Statement *statement = ARENA_NEW(file->arena, Statement);
    if (!kept || !statement || !ARENA_PUSH(file->arena, whole->parts, whole->part_count))
        return;
    const Verdict *verdict = &step->statement.verdict;
    Str text = verdict->body.len ? verdict->body : step->statement.text, start = utf8_prefix(text, IMPACT_START_CHARS);
    *statement = (Statement){ .engine = step->statement.engine,
                              .text = str_of(
                                  arena_printf(file->arena, "%.*s%s", STR_ARG(start), start.len < text.len ? "…" : "")),
                              .verdict = { .class = verdict->class, .reason = file_keep(file, verdict->reason) } };
    *kept = impact;
    kept->statement = statement;
    kept->sample_count = 0;
    whole->parts[whole->part_count - 1] = (ImpactPart){ whole->statement_count, step->line, kept };
}

static bool file_take(FileImpact *file, const ScriptStep *step) {
    Impact *whole = file->whole;
    const Statement *statement = &step->statement;
    Impact impact = { whole->session, statement,
                      .skips_sample = whole->skips_sample || whole->sample_count == IMPACT_SAMPLE_ROWS };
    bool is_listed =
        whole->part_count < (statement->verdict.class == CLASS_DESTRUCTIVE ? 2 : 1) * (size_t)FILE_MOST_LISTED;
    whole->statement_count++;
    file->may_roll_back |= str_is(str_of(statement->verdict.verb), "rollback") || step->role == ROLE_ROLLBACK;
    if (step->role == ROLE_SETTING) {
        file_note_setting(file, step);
    } else if (step->role == ROLE_STATEMENT && statement->verdict.class != CLASS_READ &&
               !statement_leaves_rows_alone(statement)) {
        if (step->copy_data.ptr)
            file_count_copied(&impact, is_listed ? file->arena : &file->scratch, step);
        else if (!file_work_out(file, &impact, is_listed))
            return false;
        file_note_statement(file, statement, &impact);
        file_add_to_sum(file, &impact);
    }
    if (is_listed)
        file_list(file, step, impact);
    file->arena->exhausted |= file->scratch.exhausted;
    return call_ok(whole->session->call);
}

static void file_doubt_sum(Impact *whole, const char *warning) {
    impact_warn(whole, "%s", warning);
    for (size_t i = 0; i < whole->change_count; i++)
        if (whole->changes[i].basis == BASIS_COUNTED) {
            whole->changes[i].basis = BASIS_ESTIMATED;
            whole->changes[i].is_ceiling = true;
        }
}

bool assess_file(Impact *whole, ChangeTables *tables) {
    Call *call = whole->session->call;
    const Statement *statement = whole->statement;
    const Settings *settings = whole->session->settings;
    const char *trusted_functions = settings ? settings->trusted_functions : NULL;
    FileImpact file = { whole, tables, &call->arena, .earlier.tables.arena = &call->arena };
    Script *script = statement->is_file ? script_open(file.arena, statement, trusted_functions) : NULL;
    for (ScriptStep step; script && script_next(script, &file.scratch, &step) && file_take(&file, &step);)
        arena_reset(&file.scratch);
    for (size_t i = 0;
         !script && i < statement->part_count && file_take(&file, &(ScriptStep){ .statement = statement->parts[i] });
         i++)
        arena_reset(&file.scratch);
    call->arena.exhausted |= file.scratch.exhausted;
    arena_free(&file.scratch);
    const char *caveat = script ? file_caveat(file.arena, statement, trusted_functions) : NULL;
    if (caveat)
        impact_warn(whole, "%s", caveat);
    if (file.may_roll_back || statement->file.unended_line)
        file_doubt_sum(whole, "Some of the file is rolled back, so not all of these changes will stay.");
    return call_ok(call);
}

/* db_list: the connections that have names. It connects to nothing and fetches no password. */
#include "base/number.h"
#include "render/result.h"
#include "tool/job.h"
#include "tool/resolve.h"

static const char *const list_columns[] = { "name", "id",     "driver",  "host",   "port", "database",
                                            "user", "source", "missing", "writes", "stage" };

/* A grid is for a person, who reads an empty cell more easily than NULL or []. */
static Value list_text(const char *text, bool is_grid) {
    return (Value){ .kind = text || is_grid ? VALUE_TEXT : VALUE_NULL, .text = str_of(text) };
}

static Value list_missing(Arena *arena, unsigned missing, bool is_grid) {
    Buffer names = { .arena = arena };
    for (unsigned bit = 1; profile_field_name(bit); bit <<= 1)
        if (missing & bit)
            buffer_printf(&names, is_grid ? "%s%s" : "%s\"%s\"", names.len ? "," : "", profile_field_name(bit));
    const char *text = buffer_text(&names).ptr;
    return is_grid ? list_text(text, true)
                   : (Value){ .kind = VALUE_JSON, .text = str_of(arena_printf(arena, "[%s]", text)) };
}

/* Of several hosts, the first stands for all. */
static bool list_add_row(Result *result, const Profile *profile, bool is_grid) {
    const Target *target = &profile->target;
    Host host = target->host_count ? target->hosts[0] : (Host){ 0 };
    static const char *const stages[] = { [STAGE_TEST] = "test", [STAGE_PRODUCTION] = "production" };
    NumberText digits;
    const Value values[COUNT_OF(list_columns)] = {
        list_text(profile->name, is_grid),
        list_text(profile->id, is_grid),
        list_text(engine_name(target->engine), is_grid),
        list_text(host.name, is_grid),
        host.port ? (Value){ .kind = VALUE_INTEGER, .text = number_from_integer(&digits, host.port) }
                  : list_text(NULL, is_grid),
        list_text(target->database ? target->database : profile->findings.database, is_grid),
        list_text(target->user, is_grid),
        list_text(profile->source, is_grid),
        list_missing(&result->call->arena, profile->missing, is_grid),
        list_text(writes_name(profile->settings.writes), is_grid),
        list_text(stages[profile->stage], is_grid),
    };
    return result->sink.row(&result->sink, values);
}

/* The last column is there only when some connection has a mark. */
static size_t list_column_count(const Discovery *all) {
    for (size_t i = 0; i < all->count; i++)
        if (all->profiles[i].stage != STAGE_DEVELOPMENT)
            return COUNT_OF(list_columns);
    return COUNT_OF(list_columns) - 1;
}

static Str list_render(Call *call, const Discovery *all, Format format) {
    Column columns[COUNT_OF(list_columns)];
    for (size_t i = 0; i < COUNT_OF(list_columns); i++)
        columns[i] = (Column){ .name = str_of(list_columns[i]) };
    bool is_json = format == FORMAT_JSON, is_grid = format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
    Result result;
    result_start(&result, call, (ResultOptions){ .format = format, .wants_rows = is_json, .wants_text = !is_json });
    bool wants_more = result.sink.columns(&result.sink, columns, list_column_count(all));
    for (size_t i = 0; wants_more && i < all->count; i++)
        wants_more = list_add_row(&result, &all->profiles[i], is_grid);
    return !result_finish(&result) ? STR("") : is_json ? result.rows : result.text;
}

static bool list_run(Job *job) {
    Call *call = &job->call;
    Answer *answer = &job->answer;
    Discovery all;
    if (!resolve_all(call, job->context, &all))
        return false;
    Str profiles = list_render(call, &all, FORMAT_JSON);
    json_add_key(&answer->fields, "profiles");
    buffer_add(&answer->fields, profiles);
    Format format = FORMAT_JSON;
    if (job->caller.default_format)
        format_from_name(str_of(job->caller.default_format), &format);
    answer->text = format == FORMAT_JSON ? str_of(arena_printf(&call->arena, "%.*s\n", STR_ARG(profiles)))
                                         : list_render(call, &all, format);
    for (size_t i = 0; i < all.notices.count; i++)
        job_add_notice(job, all.notices.items[i]);
    if (!all.count)
        answer->hint = "No database is configured in this project's files. \"agentdb add NAME URI\" saves one.";
    return call_ok(call);
}

const Tool *list_tool(void) {
    static const Argument arguments[] = { { 0 } };
    static const AnswerField fields[] = {
        { "profiles", "{\"type\":\"array\"}" },
        { 0 },
    };
    static const Tool tool = {
        .name = "db_list",
        .title = "List databases",
        .description = "Lists the database connections, without connecting. Pass a name as profile to the other tools; "
                       "agentdb supplies the password.",
        .arguments = arguments,
        .fields = fields,
        .run = list_run,
    };
    return &tool;
}

/* For each line {engine, query, sqlMode, release}, the verdict and the steps of that file, as JSON. A file that is not
 * UTF-8 comes as hex instead of query. With redacts, the answer has what the audit log would keep. */
#include "guard/classify.h"
#include "guard/script/script.h"

#include <stdio.h>
#include <stdlib.h>

static void add_number(Buffer *out, const char *key, size_t number) {
    if (number)
        buffer_printf(out, ",\"%s\":%zu", key, number);
}

static void add_span(Buffer *out, const char *key, Str text) {
    if (!text.ptr || !utf8_is_valid(text))
        return;
    buffer_printf(out, ",\"%s\":", key);
    json_add_string(out, text);
}

static void add_step(Buffer *out, const ScriptStep *step) {
    static const char *const roles[] = { "statement", "begin", "commit", "rollback", "savepoint", "setting" };
    const Statement *statement = &step->statement;
    buffer_printf(out, "{\"class\":\"%s\",\"role\":\"%s\"", class_name(statement->verdict.class), roles[step->role]);
    add_span(out, "text", statement->text);
    add_span(out, "data", step->copy_data);
    add_number(out, "line", step->line);
    add_number(out, "modes", statement->server.modes);
    add_number(out, "chains", step->chains);
    add_number(out, "refusesTransaction", step->refuses_transaction);
    add_number(out, "commits", step->commits_implicitly);
    add_number(out, "movesNames", step->moves_names);
    add_number(out, "mayChangeModes", step->may_change_modes);
    add_number(out, "tables", statement->outline->relation_count);
    buffer_add_char(out, '}');
}

static Str decoded(Arena *arena, Str hex) {
    Buffer bytes = { .arena = arena };
    for (size_t i = 0; i + 1 < hex.len; i += 2)
        buffer_add_char(&bytes, (char)(char_hex_value(hex.ptr[i]) * 16 + char_hex_value(hex.ptr[i + 1])));
    return buffer_text(&bytes);
}

static void answer(Arena *arena, const Json *request) {
    const Json *hex = json_get(request, "hex"), *release = json_get(request, "release");
    Str engine = json_get(request, "engine")->text;
    Statement file = { .text = hex ? decoded(arena, hex->text) : json_get(request, "query")->text, .is_file = true };
    ServerReading server = { .is_mariadb = str_is(engine, "mariadb") };
    server.release = release ? strtoul(arena_string(arena, release->text), NULL, 10) : 0;
    server.modes = server_modes_of_sql_mode(str_of(json_string(json_get(request, "sqlMode"))), server.is_mariadb);
    engine_from_name(engine, &file.engine);
    classify(arena, &file, NULL);
    classify_settle(arena, &file, server, NULL);

    Buffer out = { .arena = arena };
    buffer_printf(&out, "{\"class\":\"%s\"", class_name(file.verdict.class));
    json_add_string_member(&out, "reason", file.verdict.reason);
    json_add_string_member(&out, "hint", file.verdict.hint);
    Buffer redacted = { .arena = arena };
    if (json_get(request, "redacts"))
        classify_add_redacted(&redacted, &file);
    add_span(&out, "redacted", redacted.len ? buffer_text(&redacted) : (Str){ 0 });
    add_number(&out, "count", file.file.count);
    add_number(&out, "controlLine", file.file.control_line);
    add_number(&out, "refusingLine", file.file.refusing_line);
    add_number(&out, "committingLine", file.file.committing_line);
    add_number(&out, "unendedLine", file.file.unended_line);
    buffer_add_string(&out, ",\"steps\":[");
    Script *script = file.verdict.class == CLASS_INVALID ? NULL : script_open(arena, &file, NULL);
    Arena scratch = { 0 };
    ScriptStep step;
    for (size_t i = 0; script && script_next(script, &scratch, &step); arena_reset(&scratch), i++) {
        buffer_add_string(&out, i ? "," : "");
        add_step(&out, &step);
    }
    arena_free(&scratch);
    printf("%s]}\n", buffer_text(&out).ptr);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, stdin)) > 0;) {
        Arena arena = { 0 };
        answer(&arena, json_parse(&arena, (Str){ line, (size_t)len }, NULL));
        arena_free(&arena);
    }
    free(line);
    return 0;
}

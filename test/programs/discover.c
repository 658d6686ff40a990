/* Prints all that discovery finds in the current folder as JSON, with the passwords that no command shows. */
#include "discover/discover.h"
#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>

static void add_profile(Buffer *out, const Profile *profile) {
    static const char *const fields[] = { "host", "port", "database", "user", "password" };
    static const char *const stages[] = { "development", "test", "production" };
    const Target *target = &profile->target;
    json_add_comma(out);
    buffer_add_char(out, '{');
    json_add_string_member(out, "name", profile->name);
    json_add_string_member(out, "driver", engine_name(target->engine));
    json_add_string_member(out, "host", target->host_count ? target->hosts->name : NULL);
    if (target->host_count && target->hosts->port)
        json_add_integer_member(out, "port", target->hosts->port);
    json_add_string_member(out, "database", target->database);
    json_add_string_member(out, "user", target->user);
    json_add_string_member(out, "password", target->password);
    json_add_string_member(out, "searchPath", target->search_path);
    json_add_string_member(out, "authSource", target_option(target, "authSource"));
    json_add_boolean_member(out, "disablesTls", target->sslmode == SSLMODE_DISABLE);
    json_add_string_member(out, "stage", stages[profile->stage]);
    json_add_string_member(out, "source", profile->source);
    json_add_key(out, "missing");
    buffer_add_char(out, '[');
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (profile->missing >> i & 1) {
            json_add_comma(out);
            json_add_string(out, str_of(fields[i]));
        }
    }
    buffer_add_string(out, "]}");
}

int main(void) {
    Call call = { 0 };
    Project project;
    Discovery found;
    Buffer out = { .arena = &call.arena };
    if (project_find(&call, NULL, &project) && discover(&call, &project, getenv("DATABASE_URL"), &found)) {
        buffer_add_char(&out, '{');
        json_add_string_member(&out, "root", project.root);
        json_add_string_member(&out, "identity", project.identity);
        buffer_add_string(&out, ",\"profiles\":[");
        for (size_t i = 0; i < found.count; i++)
            add_profile(&out, &found.profiles[i]);
        buffer_add_string(&out, "],\"notices\":[");
        for (size_t i = 0; i < found.notices.count; i++) {
            json_add_comma(&out);
            json_add_string(&out, str_of(found.notices.items[i]));
        }
        buffer_add_string(&out, "]}");
    }
    bool is_done = call_ok(&call);
    puts(is_done ? buffer_text(&out).ptr : call.error.message);
    arena_free(&call.arena);
    return !is_done;
}

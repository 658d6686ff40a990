#include "tool/context.h"

#include "tool/query/journal.h"
#include "tool/resolve.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

/* An empty variable is an unset one. */
static const char *context_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *context_default_state_folder(Arena *arena) {
    const char *named = context_variable("AGENTDB_HOME"), *home = context_variable("HOME");
    if (named)
        return arena_string(arena, str_of(named));
    /* An MCP client may strip even HOME, and must still share the user's queue and settings. */
    struct passwd entry, *user = NULL;
    char strings[4096];
    if (!home && getpwuid_r(getuid(), &entry, strings, sizeof strings, &user) == 0 && user)
        home = user->pw_dir;
    return arena_printf(arena, "%s/.agentdb", home ? home : "");
}

bool context_read_environment(Call *call, Context *context) {
    const char *writes = context_variable("AGENTDB_WRITES");
    context->discovers = true;
    context->state_folder = context_default_state_folder(&call->arena);
    context->database_url = context_variable("DATABASE_URL");
    context->is_ci = context_variable("CI") != NULL;
    if (writes && !writes_from_name(str_trim(str_of(writes)), &context->writes))
        return call_fail(call, ERROR_VALIDATION, "Whoever set it must correct it or unset it.",
                         "AGENTDB_WRITES must be allow, ask or deny, not \"%s\"", writes);
    return call_ok(call);
}

bool context_keep_warm(Context *context) {
    context->pool = pool_new();
    return context->pool && context_forget_files(context);
}

bool context_forget_files(Context *context) {
    ProfileCache *profiles = profile_cache_new();
    JournalCache *journal = journal_cache_new();
    bool is_made = profiles && journal;
    profile_cache_free(is_made ? context->profile_cache : profiles);
    journal_cache_free(is_made ? context->journal_cache : journal);
    if (is_made) {
        context->profile_cache = profiles;
        context->journal_cache = journal;
    }
    return is_made;
}

void context_close(Context *context) {
    pool_free(context->pool);
    profile_cache_free(context->profile_cache);
    journal_cache_free(context->journal_cache);
    context->pool = NULL;
    context->profile_cache = NULL;
    context->journal_cache = NULL;
}

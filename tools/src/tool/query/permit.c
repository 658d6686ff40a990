#include "tool/query/permit.h"

#include "approval/grants.h"
#include "tool/query/journal.h"

#include <fnmatch.h>

static bool permit_names(Arena *arena, const char *pattern, const ImpactChange *change) {
    return fnmatch(pattern, change->table, FNM_NOESCAPE) == 0 ||
           (change->schema && change->name &&
            fnmatch(pattern, arena_printf(arena, "%s.%s", change->schema, change->name), FNM_NOESCAPE) == 0);
}

/* Only sure figures will do, since not every engine can roll back a write that turns out larger. What a trigger
 * changes is not listed, so it may be any table. */
static bool permit_covers(Job *job, const Grant *grant, const Impact *impact) {
    if (impact->statement->verdict.class != CLASS_WRITE || !impact->is_undoable || impact->is_open_ended ||
        (grant->table && impact->triggers.count))
        return false;
    int64_t rows = 0;
    for (size_t i = 0; i < impact->change_count; i++) {
        const ImpactChange *change = &impact->changes[i];
        if (change->basis == BASIS_UNKNOWN || (change->basis == BASIS_ESTIMATED && !change->is_ceiling) ||
            (grant->table && impact_shows(change) && !permit_names(&job->call.arena, grant->table, change)))
            return false;
        rows += change->rows;
    }
    return rows <= grant->max_rows;
}

bool permit_find(Job *job, const Statement *statement, Impact *shown) {
    Arena *arena = &job->call.arena;
    Grants grants = { 0 };
    job->grant = NULL;
    if (job->caller.approver.is_at_hand)
        return true;
    if (statement->verdict.class == CLASS_WRITE && !grants_list(&job->call, job->context->state_folder, &grants))
        return false;
    for (size_t i = 0; i < grants.count && !job->grant; i++) {
        const Grant *grant = &grants.items[i];
        if (strcmp(grant->scope, grant_scope(arena, &job->profile)) != 0 ||
            (grant->asker && !str_is(journal_asker(arena, job), grant->asker)))
            continue;
        if (!shown->statement && !preview_assess(job, statement, shown))
            return false;
        job->grant = !job->session.masks.exposure && permit_covers(job, grant, shown) ? grant : NULL;
    }
    if (job->grant)
        job_add_notice(job, "This ran without a request, under a grant that the user gave.");
    return call_ok(&job->call);
}

void permit_add_offer(Buffer *request, Job *job, const Impact *impact) {
    if (job->session.masks.exposure || !permit_covers(job, &(Grant){ .max_rows = GRANT_USUAL_ROWS }, impact))
        return;
    json_open_object(request, "grantable");
    json_add_string_member(request, "scope", grant_scope(request->arena, &job->profile));
    json_add_string_member(request, "profile", job->profile.id);
    buffer_add_char(request, '}');
}

#include "tool/query/again.h"

#include "tool/query/preview.h"

/* Data that keeps growing must not keep a person, or a callback, answering for ever. */
enum { ATTEMPT_MOST_REPEATS = 3 };

static void attempt_forget(Job *job, const Attempt *attempt) {
    Answer earlier = job->answer;
    job->answer = (Answer){ .fields.arena = &job->call.arena };
    for (size_t i = 0; i < attempt->notice_count; i++)
        job_add_notice(job, earlier.notices.items[i]);
    job->call.error = (Error){ .kind = ERROR_NONE };
    job->ticket = NULL;
    job->grant = NULL;
    job->session.masks.is_consented = false;
    job_start_clock(job);
}

/* Rows that a caller has been streamed cannot be taken back. */
bool attempt_again(Job *job, Attempt *attempt) {
    const Error *error = &job->call.error;
    const char *outdated = attempt->outdated;
    bool has_streamed = job->answer.row_count && (job->caller.write_text || job->caller.take_row);
    attempt->outdated = NULL;
    if (!outdated || error->kind != ERROR_POLICY || error->remains || has_streamed ||
        attempt->repeats++ == ATTEMPT_MOST_REPEATS)
        return false;
    attempt_forget(job, attempt);
    if (preview_assess(job, attempt->impact.statement, &attempt->impact))
        impact_warn(&attempt->impact, "This is asked again, and nothing was changed the last time: %s.", outdated);
    if (attempt->why_no_record) {
        attempt->impact.is_undoable = false;
        attempt->impact.why_not = attempt->why_no_record;
    }
    return true;
}

/* Reaches the parts of approval that the command line does not, and prints what happens as JSON.
 *
 *   ask HOW ARGUMENTS   a db_query call, during which the request is treated as HOW says
 *   answer ID DIGEST    approves, and waits for the outcome
 *   waiting | projects | history LIMIT [FOLDER]
 *   fill                queues requests from this one process until that is refused
 *   record COUNT        appends large records to the audit log */
#include "approval/fate.h"
#include "approval/origin.h"
#include "approval/search.h"
#include "approval/view.h"
#include "tool/answer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LIFETIME_SECONDS = QUEUE_LIFETIME_MS / 1000 };

static atomic_int wall_skip, steady_skip; /* seconds */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_clock_gettime(clockid_t, struct timespec *);
int __wrap_clock_gettime(clockid_t which, struct timespec *now) {
    int status = __real_clock_gettime(which, now);
    now->tv_sec += which == CLOCK_REALTIME ? wall_skip : steady_skip;
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct {
    const char *how, *state_folder, *id;
    Sha256 digest;
} Prompt;

static void *approve(void *subject) {
    const Prompt *prompt = subject;
    Call call = { 0 };
    if (!queue_answer(&call, prompt->state_folder, prompt->id, prompt->digest.hex, true))
        (void)fprintf(stderr, "%s\n", call.error.message);
    arena_free(&call.arena);
    return NULL;
}

static void approve_from_another_thread(Prompt *prompt) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, approve, prompt) == 0)
        pthread_join(thread, NULL);
}

/* HOW is steps with commas between them. */
static void follow_steps(Job *job, const char *id, Str request) {
    Prompt *prompt = job->caller.front;
    prompt->id = id;
    prompt->digest = sha256_of(request);
    for (Str steps = str_of(prompt->how), step; str_next_field(&steps, ',', &step);)
        if (str_is(step, "approve"))
            approve_from_another_thread(prompt);
        else if (str_is(step, "14-minutes"))
            wall_skip = steady_skip = LIFETIME_SECONDS - 60;
        else if (str_is(step, "15-minutes-asleep"))
            wall_skip = LIFETIME_SECONDS;
        else if (str_is(step, "15-minutes-with-the-clock-set-back"))
            steady_skip = LIFETIME_SECONDS;
}

static bool decide(Job *job, Str request) {
    (void)fprintf(stderr, "%s\n", request.ptr);
    return strcmp(((const Prompt *)job->caller.front)->how, "callback-yes") == 0;
}

static void ask(Call *call, Buffer *out, const Context *context, const char *how, const char *arguments) {
    Prompt prompt = { .how = how, .state_folder = context->state_folder };
    Job job = {
        .context = context,
        .tool = query_tool(),
        .arguments = json_parse(&call->arena, str_of(arguments), NULL),
        .caller = { .asker = "test", .front = &prompt, .wants_rows = true, .approver.on_queued = follow_steps },
    };
    if (str_starts_with(str_of(how), "callback"))
        job.caller.approver.decide = decide;
    job_run(&job);
    answer_add_json(out, &job);
    job_end(&job);
}

static void answer(Call *call, Buffer *out, const char *state_folder, const char *id, const char *digest) {
    if (!queue_answer(call, state_folder, id, digest, true))
        return;
    (void)fputs("answered\n", stderr);
    const Json *fate;
    while (!(fate = fate_of(call, state_folder, id)) || outcome_of(fate) == OUTCOME_STARTED)
        call_sleep(call, 5);
    json_add_value(out, fate);
}

static void history(Call *call, Buffer *out, const char *state_folder, const Search *search) {
    Found found;
    search_log(call, state_folder, search, &found);
    buffer_add_char(out, '[');
    for (size_t i = 0; i < found.count; i++) {
        json_add_comma(out);
        buffer_add(out, found.lines[i]);
    }
    buffer_add_char(out, ']');
}

static void fill(Call *call, Buffer *out, const char *state_folder) {
    Ticket tickets[2 * QUEUE_MAX_WAITING];
    size_t count = 0;
    while (count < COUNT_OF(tickets) &&
           queue_enter(call, state_folder, (Asking){ .description = STR("{\"query\":\"\"}") }, &tickets[count]))
        count++;
    buffer_printf(out, "{\"queued\":%zu,\"refusal\":\"%s\"}", count, call->error.message);
    call->error = (Error){ 0 };
    while (count-- > 0)
        queue_leave(&tickets[count], STR(""));
}

static void record(Buffer *out, const char *state_folder, long count) {
    AuditFile kept = { 0 };
    long appended = 0;
    for (long i = 0; i < count; i++) {
        Arena arena = { 0 };
        Buffer line = { .arena = &arena };
        audit_start_record(&line);
        json_add_string_member(&line, "asker", arena_printf(&arena, "%ld", (long)getpid()));
        json_add_integer_member(&line, "rows", i);
        json_add_string_member(&line, "statement", arena_printf(&arena, "%16000s", ""));
        appended += audit_append(i % 50 ? &kept : NULL, state_folder, &line, false);
        arena_free(&arena);
    }
    audit_close(&kept);
    buffer_add_integer(out, appended);
}

static void projects(Call *call, Buffer *out, const char *state_folder) {
    Names recent;
    origin_recent_projects(call, state_folder, &recent);
    buffer_add_char(out, '[');
    for (size_t i = 0; i < recent.count; i++) {
        json_add_comma(out);
        json_add_string(out, str_of(recent.items[i]));
    }
    buffer_add_char(out, ']');
}

static void list_waiting(Call *call, Buffer *out, const char *state_folder) {
    Waiting waiting;
    queue_list(call, state_folder, &waiting);
    buffer_add_char(out, '[');
    for (size_t i = 0; i < waiting.count; i++) {
        Request request;
        if (queue_read(&call->arena, state_folder, waiting.ids[i].text, &request)) {
            json_add_comma(out);
            view_add_json(out, &request);
        }
    }
    buffer_add_char(out, ']');
}

int main(int count, char **words) {
    Call call = { 0 };
    Context context = { 0 };
    Buffer out = { .arena = &call.arena };
    Str mode = str_of(count > 1 && context_read_environment(&call, &context) ? words[1] : NULL);
    if (str_is(mode, "ask"))
        ask(&call, &out, &context, words[2], words[3]);
    else if (str_is(mode, "answer"))
        answer(&call, &out, context.state_folder, words[2], words[3]);
    else if (str_is(mode, "waiting"))
        list_waiting(&call, &out, context.state_folder);
    else if (str_is(mode, "projects"))
        projects(&call, &out, context.state_folder);
    else if (str_is(mode, "history"))
        history(&call, &out, context.state_folder,
                &(Search){ .project = words[3], .limit = strtoul(words[2], NULL, 10) });
    else if (str_is(mode, "fill"))
        fill(&call, &out, context.state_folder);
    else if (str_is(mode, "record"))
        record(&out, context.state_folder, strtol(words[2], NULL, 10));
    if (call_ok(&call))
        puts(buffer_text(&out).ptr);
    else
        printf("{\"error\":\"%s\"}\n", call.error.message);
    arena_free(&call.arena);
    return 0;
}

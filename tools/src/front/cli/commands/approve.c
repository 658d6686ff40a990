/* agentdb approve: a person answers the waiting requests, on the controlling terminal and nowhere else. */
#include "approval/fate.h"
#include "approval/grants.h"
#include "base/clock.h"
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/view.h"
#include "base/file.h"
#include "render/terminal.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

enum {
    APPROVE_POLL_MS = 200,
    APPROVE_GLANCE_MS = 400, /* keys pressed sooner than this after a request appears were not meant for it */
    APPROVE_OUTCOME_POLL_MS = 20,
    APPROVE_OUTCOME_PATIENCE_MS = 5000,
    APPROVE_FRAME_ROWS = 6, /* the heading, the offer of a grant and the question */
};

typedef enum { REPLY_UNCLEAR, REPLY_YES, REPLY_GRANT, REPLY_NO, REPLY_LATER, REPLY_QUIT, REPLY_TOO_LATE } ApproveReply;

typedef struct {
    const char *state_folder;
    int terminal;
    Call round; /* emptied after each look at the queue, since watching may go on for days */
    RequestId shown[2 * QUEUE_MAX_WAITING]; /* those that were left for later, and still wait */
    size_t shown_count;
} ApproveDesk;

static bool approve_say(ApproveDesk *desk, Str text) {
    Call *call = &desk->round;
    return call_ok(call) && (file_write_all(desk->terminal, text) ||
                             call_fail(call, ERROR_INTERNAL, NULL, "could not write to the terminal: %s",
                                       error_system_text(&call->arena, errno)));
}

static bool approve_is_among(const RequestId *ids, size_t count, const RequestId *id) {
    while (count-- > 0)
        if (strcmp(ids[count].text, id->text) == 0)
            return true;
    return false;
}

/* With select, since macOS cannot poll a terminal. */
static bool approve_has_input(int terminal) {
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(terminal, &readable);
    return select(terminal + 1, &readable, NULL, NULL, &(struct timeval){ .tv_usec = APPROVE_POLL_MS * 1000L }) > 0;
}

static ApproveReply approve_read_reply(const ApproveDesk *desk, const RequestId *id) {
    static const struct {
        const char *word;
        ApproveReply reply;
    } replies[] = {
        { "yes", REPLY_YES }, { "y", REPLY_YES },     { "no", REPLY_NO },  { "n", REPLY_NO },
        { "", REPLY_LATER },  { "quit", REPLY_QUIT }, { "q", REPLY_QUIT }, { "allow", REPLY_GRANT },
    };
    while (!approve_has_input(desk->terminal))
        if (!queue_is_waiting(desk->state_folder, id->text))
            return REPLY_TOO_LATE;
    char line[64];
    ssize_t got = read(desk->terminal, line, sizeof line);
    if (got <= 0)
        return REPLY_QUIT;
    for (size_t i = 0; i < COUNT_OF(replies) && line[got - 1] == '\n'; i++)
        if (str_is_nocase(str_trim((Str){ line, (size_t)got }), replies[i].word))
            return replies[i].reply;
    return REPLY_UNCLEAR;
}

static ApproveReply approve_ask(ApproveDesk *desk, const Request *request) {
    struct winsize size = { 0 };
    ioctl(desk->terminal, TIOCGWINSZ, &size);
    size_t rows = size.ws_row > APPROVE_FRAME_ROWS ? size.ws_row : 24;
    Buffer text = { .arena = &desk->round.arena };
    buffer_printf(&text, "\nRequest %s\n", request->id.text);
    view_add_text(&text, request->json, size.ws_col ? size.ws_col : 80, rows - APPROVE_FRAME_ROWS);
    Grant grant;
    bool is_grantable = grant_for_request(request->json, &grant);
    if (is_grantable)
        buffer_printf(&text, "Type allow to execute it, and let this asker's next small writes run for %s.\n",
                      grant_duration_text(text.arena, GRANT_USUAL_MS));
    if (!approve_say(desk, buffer_text(&text)) || tcdrain(desk->terminal) != 0 ||
        !call_sleep(&desk->round, APPROVE_GLANCE_MS))
        return REPLY_QUIT;

    ApproveReply reply = REPLY_UNCLEAR;
    while (reply == REPLY_UNCLEAR || (reply == REPLY_GRANT && !is_grantable)) {
        /* Whatever has been typed so far is no answer to this question. */
        if (tcflush(desk->terminal, TCIFLUSH) != 0 ||
            !approve_say(desk, STR("Execute? (yes, no, Enter for later, quit) ")))
            return REPLY_QUIT;
        reply = approve_read_reply(desk, &request->id);
    }
    return reply;
}

/* NULL, or "started", where it takes too long. */
static const Json *approve_await_fate(ApproveDesk *desk, const RequestId *id) {
    const Json *fate = NULL;
    for (int64_t end = clock_steady_ms() + APPROVE_OUTCOME_PATIENCE_MS; clock_steady_ms() < end;) {
        fate = fate_of(&desk->round, desk->state_folder, id->text);
        if ((fate && outcome_of(fate) != OUTCOME_STARTED) || !call_sleep(&desk->round, APPROVE_OUTCOME_POLL_MS))
            break;
    }
    return fate;
}

static void approve_tell_fate(ApproveDesk *desk, const RequestId *id, const char *opening, bool has_answered) {
    const Json *fate = approve_await_fate(desk, id);
    Buffer text = { .arena = &desk->round.arena };
    buffer_add_string(&text, opening);
    bool is_approved = str_is(json_get_string(fate, "decision"), "approved");
    if (!fate) {
        buffer_add(&text, STR("\"agentdb log\" will have the outcome."));
    } else if (outcome_of(fate) == OUTCOME_STARTED) {
        buffer_add_string(&text, has_answered ? "Approved, and still running." : "Approved elsewhere, and running.");
        buffer_add(&text, STR(" \"agentdb log\" will have the outcome."));
    } else {
        buffer_add_string(&text, is_approved && !has_answered ? "Approved elsewhere; " : "");
        size_t start = text.len;
        outcome_add_sentence(&text, fate);
        if (is_approved && !has_answered && text.len > start)
            text.data[start] = char_lower(text.data[start]);
    }
    buffer_add_char(&text, '\n');
    approve_say(desk, buffer_text(&text));
}

static void approve_grant(ApproveDesk *desk, const Request *request) {
    Buffer text = { .arena = &desk->round.arena };
    Grant grant;
    if (!grant_for_request(request->json, &grant) ||
        !grants_add(&desk->round, desk->state_folder, &grant, GRANT_USUAL_MS))
        return;
    buffer_add(&text, STR("Granted: "));
    terminal_add_line(&text, str_of(grant_describe(text.arena, &grant)));
    buffer_printf(&text, ". \"agentdb allow %s --revoke\" ends that.\n", grant.id);
    approve_say(desk, buffer_text(&text));
}

static void approve_decide(ApproveDesk *desk, const Request *request, ApproveReply reply) {
    Call *call = &desk->round;
    if (queue_answer(call, desk->state_folder, request->id.text, request->digest.hex, reply != REPLY_NO)) {
        if (reply == REPLY_GRANT)
            approve_grant(desk, request);
        approve_tell_fate(desk, &request->id, "", true);
    } else if (call->error.kind == ERROR_POLICY) {
        call->error = (Error){ 0 };
        approve_tell_fate(desk, &request->id, "Your answer came too late. ", false);
    }
}

/* False once the person has had enough. */
static bool approve_one(ApproveDesk *desk, const RequestId *id) {
    Request request;
    if (!queue_is_waiting(desk->state_folder, id->text))
        return true;
    if (!queue_read(&desk->round.arena, desk->state_folder, id->text, &request))
        return !queue_is_waiting(desk->state_folder, id->text) ||
               approve_say(desk,
                           str_of(arena_printf(&desk->round.arena,
                                               "\nRequest %s is damaged, or is from a newer agentdb.\n", id->text)));
    ApproveReply reply = approve_ask(desk, &request);
    if (reply == REPLY_YES || reply == REPLY_GRANT || reply == REPLY_NO)
        approve_decide(desk, &request, reply);
    else if (reply == REPLY_TOO_LATE)
        approve_tell_fate(desk, id, "\nThis request is no longer waiting. ", false);
    else if (reply == REPLY_LATER)
        approve_say(desk, STR("Left waiting.\n"));
    return reply != REPLY_QUIT;
}

static void approve_list(ApproveDesk *desk, const Waiting *waiting) {
    Buffer text = { .arena = &desk->round.arena };
    buffer_printf(&text, "%zu requests are waiting:\n", waiting->count);
    for (size_t i = 0; i < waiting->count; i++) {
        Request request;
        if (!queue_read(text.arena, desk->state_folder, waiting->ids[i].text, &request))
            continue;
        buffer_add(&text, STR("  "));
        view_add_summary(&text, request.json);
        buffer_add_char(&text, '\n');
    }
    approve_say(desk, buffer_text(&text));
}

/* The oldest request that has not been shown, which then counts as shown; or NULL. */
static const RequestId *approve_next(ApproveDesk *desk, const Waiting *waiting) {
    size_t kept = 0;
    for (size_t i = 0; i < desk->shown_count; i++)
        if (approve_is_among(waiting->ids, waiting->count, &desk->shown[i]))
            desk->shown[kept++] = desk->shown[i];
    desk->shown_count = kept;
    for (size_t i = 0; i < waiting->count && kept < COUNT_OF(desk->shown); i++)
        if (!approve_is_among(desk->shown, kept, &waiting->ids[i])) {
            desk->shown[desk->shown_count++] = waiting->ids[i];
            return &waiting->ids[i];
        }
    return NULL;
}

static void approve_all(ApproveDesk *desk, bool watches) {
    Waiting waiting;
    if (queue_list(&desk->round, desk->state_folder, &waiting) && waiting.count > 1)
        approve_list(desk, &waiting);
    else if (!waiting.count)
        approve_say(desk, STR("No requests are waiting.\n"));

    for (bool is_idle = false; call_ok(&desk->round);) {
        arena_reset(&desk->round.arena);
        if (!queue_list(&desk->round, desk->state_folder, &waiting))
            return;
        const RequestId *id = approve_next(desk, &waiting);
        if (is_idle && id)
            approve_say(desk, STR("\a"));
        if (id ? !approve_one(desk, id) : !watches)
            return;
        if (!id && !is_idle)
            approve_say(desk, STR("\nWatching for requests. Ctrl-C stops.\n"));
        is_idle = !id;
        if (is_idle)
            call_sleep(&desk->round, APPROVE_POLL_MS);
    }
}

static int approve_run(Cli *cli) {
    ApproveDesk desk = { .state_folder = cli->context.state_folder, .terminal = cli_open_terminal(cli, "approve") };
    if (desk.terminal < 0)
        return cli_finish(cli);
    approve_all(&desk, cli_flag(cli, "watch") != NULL);
    close(desk.terminal);
    call_fail_with(&cli->call, desk.round.error);
    int status = cli_finish(cli);
    arena_free(&desk.round.arena);
    return status;
}

const Command *approve_command(void) {
    static const Flag flags[] = {
        { "watch", NULL, "Stay, and ask about each new request as it arrives.", 'w' },
        { 0 },
    };
    static const Command command = {
        .name = "approve",
        .words = "",
        .summary = "Answer the requests that wait for a person",
        .details = "Shows each waiting request, from every project, and asks whether to execute it. Only a yes that "
                   "is typed on the controlling terminal after the question approves. A no declines, and Enter "
                   "leaves the request waiting, for at most 15 minutes in all.",
        .examples = "agentdb approve\nagentdb approve --watch",
        .flags = flags,
        .run = approve_run,
    };
    return &command;
}

#endif

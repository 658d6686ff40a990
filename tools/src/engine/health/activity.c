#include "engine/health/activity.h"

#include "engine/mask/mask.h"

enum { ACTIVITY_LONG_SECONDS = 60, ACTIVITY_VERY_LONG_SECONDS = 3600, ACTIVITY_MOST_GUESSED = 5 };

/* ---- Gathering */

ServerSession *activity_session(Checkup *checkup, ServerSessions *sessions, const char *id) {
    sessions->places.arena = checkup->arena;
    const NameEntry *known = name_map_get(&sessions->places, str_of(id));
    if (known)
        return &sessions->items[known->value];
    ServerSession *session = ARENA_PUSH(checkup->arena, sessions->items, sessions->count);
    if (session)
        session->id = id;
    return session && name_map_put(&sessions->places, str_of(id), sessions->count - 1) ? session : NULL;
}

static const char *activity_text(const Row *row, const char *column) {
    return row_text(row, column).len ? row_text(row, column).ptr : NULL;
}

void activity_take_sessions(Checkup *checkup, ServerSessions *sessions, const Rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->items[i];
        ServerSession *session = activity_session(checkup, sessions, row_text(row, "id").ptr);
        if (!session)
            return;
        *session = (ServerSession){
            .id = session->id,
            .user = activity_text(row, "login"),
            .state = activity_text(row, "state"),
            .statement = checkup_redact(checkup, (Statement){ .text = row_text(row, "statement") }),
            .stop = activity_text(row, "stop"),
            .seconds = checkup_number(row, "seconds"),
            .transaction_seconds = checkup_number(row, "transaction_seconds"),
            .is_here = row_flag(row, "is_here"),
            .is_running = row_flag(row, "is_running"),
            .is_in_transaction = activity_text(row, "transaction_seconds") != NULL,
            .is_waiting = row_flag(row, "is_waiting"),
        };
    }
}

void activity_take_waits(Checkup *checkup, ServerSessions *sessions, const Rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->items[i];
        const char *blocker = row_text(row, "blocker").ptr, *table = activity_text(row, "name");
        activity_session(checkup, sessions, blocker);
        ServerSession *waiter = activity_session(checkup, sessions, row_text(row, "waiter").ptr);
        if (!waiter)
            return;
        bool names_table = table && !mask_hides(checkup->session, activity_text(row, "home"), table);
        waiter->is_waiting = true;
        waiter->wanted = arena_printf(checkup->arena, "%s%s%s", row_text(row, "mode").ptr, names_table ? " on " : "",
                                      names_table ? table : "");
        names_add_once(checkup->arena, &waiter->blockers, blocker);
    }
}

/* ---- Judging */

static void activity_guess_blockers(Checkup *checkup, ServerSessions *sessions, ServerSession *waiter) {
    waiter->guesses_blockers = true;
    for (size_t i = 0; i < sessions->count && waiter->blockers.count < ACTIVITY_MOST_GUESSED; i++) {
        const ServerSession *other = &sessions->items[i];
        if (other->is_here && other->is_in_transaction && !other->is_waiting &&
            other->transaction_seconds >= waiter->seconds)
            names_add(checkup->arena, &waiter->blockers, other->id);
    }
}

static const char *activity_describe_wait(Arena *arena, const ServerSession *session) {
    const char *blockers = names_join(arena, session->blockers, ", ");
    const char *age =
        session->state ? arena_printf(arena, " Its statement began %s ago.", checkup_duration(arena, session->seconds))
                       : "";
    const char *wanted = session->wanted ? session->wanted : str_of(session->state).ptr;
    if (!session->guesses_blockers)
        return arena_printf(arena, "It waits for a lock (%s) behind session %s.%s", wanted, blockers, age);
    return arena_printf(arena, "It waits for a lock (%s).%s The server does not say who holds it%s%s.", wanted, age,
                        *blockers ? "; these have an older transaction open: " : "", blockers);
}

static const char *activity_describe(Arena *arena, const ServerSession *session) {
    if (session->is_waiting)
        return activity_describe_wait(arena, session);
    if (session->is_running)
        return arena_printf(arena, "It has been running for %s (%s).", checkup_duration(arena, session->seconds),
                            str_of(session->state).ptr);
    if (session->is_in_transaction)
        return arena_printf(arena,
                            "It is idle in a transaction that began %s ago, and keeps its locks until that ends.",
                            checkup_duration(arena, session->transaction_seconds));
    return session->state ? "It is idle." : "This role is not shown what it does.";
}

static Finding activity_finding(Arena *arena, const ServerSession *session) {
    double seconds =
        session->is_running || !session->is_in_transaction ? session->seconds : session->transaction_seconds;
    return (Finding){ .subject = arena_printf(arena, "session %s", session->id),
                      .evidence = activity_describe(arena, session),
                      .weight = seconds,
                      .session = session->id,
                      .user = session->user,
                      .blocked_by = session->blockers,
                      .seconds = seconds,
                      .statement = session->statement };
}

static void activity_add_busy(Checkup *checkup, const ServerSession *session) {
    Finding finding = activity_finding(checkup->arena, session);
    finding.kind = session->is_waiting ? "waiting" : session->is_running ? "running" : "idleInTransaction";
    finding.severity = finding.seconds >= ACTIVITY_VERY_LONG_SECONDS                     ? SEVERITY_HIGH
                       : finding.seconds >= ACTIVITY_LONG_SECONDS || session->is_waiting ? SEVERITY_MEDIUM
                                                                                         : SEVERITY_INFO;
    finding.fix = finding.severity && !session->is_waiting ? session->stop : NULL;
    checkup_add(checkup, finding);
}

/* A session that is only suspected gets no fix. */
static void activity_add_locks(Checkup *checkup, ServerSessions *sessions) {
    struct {
        size_t known, guessed;
    } *blocked = arena_array(checkup->arena, sessions->count + 1, sizeof *blocked);
    for (size_t i = 0; blocked && i < sessions->count; i++) {
        const ServerSession *waiter = &sessions->items[i];
        for (size_t j = 0; waiter->is_here && j < waiter->blockers.count; j++) {
            const NameEntry *blocker = name_map_get(&sessions->places, str_of(waiter->blockers.items[j]));
            if (blocker)
                ++*(waiter->guesses_blockers ? &blocked[blocker->value].guessed : &blocked[blocker->value].known);
        }
    }
    for (size_t i = 0; blocked && i < sessions->count; i++) {
        const ServerSession *session = &sessions->items[i];
        size_t count = blocked[i].known ? blocked[i].known : blocked[i].guessed;
        if (!count && !(session->is_waiting && session->is_here))
            continue;
        Finding finding = activity_finding(checkup->arena, session);
        finding.kind = session->is_waiting ? "waiting" : "blocker";
        finding.severity = session->is_waiting ? SEVERITY_MEDIUM : SEVERITY_HIGH;
        finding.fix = !session->is_waiting && blocked[i].known ? session->stop : NULL;
        if (count)
            finding.evidence =
                arena_printf(checkup->arena, "It %s %zu session%s. %s", blocked[i].known ? "blocks" : "may block",
                             count, count == 1 ? "" : "s", finding.evidence);
        checkup_add(checkup, finding);
    }
}

bool activity_judge(Checkup *checkup, ServerSessions *sessions) {
    for (size_t i = 0; i < sessions->count; i++) {
        ServerSession *session = &sessions->items[i];
        if (session->is_here && session->is_waiting && !session->blockers.count)
            activity_guess_blockers(checkup, sessions, session);
        if (checkup->kind == CHECK_ACTIVITY && session->is_here &&
            (session->is_running || session->is_in_transaction || session->is_waiting))
            activity_add_busy(checkup, session);
    }
    if (checkup->kind == CHECK_LOCKS)
        activity_add_locks(checkup, sessions);
    return call_ok(checkup->session->call);
}

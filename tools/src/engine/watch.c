#include "engine/watch.h"

#include "base/thread.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

static bool watch_cannot_start(Call *call, int cause) {
    if (cause == ENOMEM)
        return call_out_of_memory(call);
    return call_fail(call, ERROR_INTERNAL, NULL, "could not start a thread: %s",
                     error_system_text(&call->arena, cause));
}

static void *watch_keep(void *argument) {
    Watch *watch = argument;
    const Cancel *cancel = watch->call->cancel;
    struct pollfd watched[] = { { watch->finished.pipe[0], POLLIN, 0 }, { cancel ? cancel->pipe[0] : -1, POLLIN, 0 } };
    while (!atomic_load(&watch->finished.requested)) {
        if (call_must_stop(watch->call)) {
            watch->has_fired = true;
            watch->interrupt(watch->subject);
            break;
        }
        poll(watched, COUNT_OF(watched), call_time_left(watch->call));
    }
    return NULL;
}

bool watch_begin(Call *call, Watch *watch, void (*interrupt)(void *), void *subject) {
    *watch = (Watch){ .call = call, .interrupt = interrupt, .subject = subject };
    if (!call->deadline && !call->cancel)
        return true;
    if (!cancel_open(&watch->finished))
        return watch_cannot_start(call, errno);
    int cause = thread_start(&watch->thread, watch_keep, watch);
    if (cause) {
        cancel_close(&watch->finished);
        return watch_cannot_start(call, cause);
    }
    watch->is_running = true;
    return true;
}

bool watch_wait_for_end(Watch *watch, int ms) {
    return poll(&(struct pollfd){ watch->finished.pipe[0], POLLIN, 0 }, 1, ms) > 0;
}

bool watch_end(Watch *watch) {
    if (watch->is_running) {
        cancel_request(&watch->finished);
        pthread_join(watch->thread, NULL);
        cancel_close(&watch->finished);
        watch->is_running = false;
    }
    return watch->has_fired;
}

/* Whichever of the worker and the waiter leaves second cleans up. */
typedef struct {
    void (*work)(void *), (*discard)(void *);
    void *subject;
    Cancel done;
    atomic_bool one_has_left;
} Errand;

static void errand_free(Errand *errand) {
    cancel_close(&errand->done);
    free(errand);
}

static void *errand_run(void *argument) {
    Errand *errand = argument;
    errand->work(errand->subject);
    if (atomic_exchange(&errand->one_has_left, true)) {
        errand->discard(errand->subject);
        errand_free(errand);
    } else {
        cancel_request(&errand->done);
    }
    return NULL;
}

bool watch_run_abandonable(Call *call, void (*work)(void *), void (*discard)(void *), void *subject) {
    Errand *errand = malloc(sizeof *errand);
    if (errand)
        *errand = (Errand){ .work = work, .discard = discard, .subject = subject };
    if (!errand || !cancel_open(&errand->done)) {
        watch_cannot_start(call, errno);
        free(errand);
        discard(subject);
        return false;
    }
    pthread_t thread;
    int cause = thread_start(&thread, errand_run, errand);
    bool in_time = cause ? watch_cannot_start(call, cause) : call_wait(call, errand->done.pipe[0], POLLIN);
    if (!cause && !atomic_exchange(&errand->one_has_left, true)) {
        pthread_detach(thread);
        return false;
    }
    if (!cause)
        pthread_join(thread, NULL);
    errand_free(errand);
    if (!in_time)
        discard(subject);
    return in_time;
}

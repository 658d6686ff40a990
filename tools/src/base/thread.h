/* Threads of agentdb's own. */
#ifndef AGENTDB_BASE_THREAD_H
#define AGENTDB_BASE_THREAD_H

#include "base/base.h"

#include <pthread.h>

/* Starts a thread with stack enough for the client libraries. It takes no signals, so the host program's handlers stay
 * on its own threads and SIGPIPE is only an error. Returns an errno value. */
INTERNAL int thread_start(pthread_t *, void *(*body)(void *), void *argument);

#endif

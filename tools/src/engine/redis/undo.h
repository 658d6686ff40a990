/* A command that keeps an undo record. It runs in one MULTI between two sets of images, so both are exact. */
#ifndef AGENTDB_ENGINE_REDIS_UNDO_H
#define AGENTDB_ENGINE_REDIS_UNDO_H

#include "engine/redis/images.h"

/* Keeps the unfinished record, and queues all but EXEC on the node that has the keys, which may be left NULL. */
INTERNAL bool redis_recording_begin(Call *, Conn *, const Run *, RedisKeys *);

/* Reads what comes before the command's own reply in that of EXEC. */
INTERNAL bool redis_recording_read_before(RedisKeys *);

/* Reads what comes after it, and finishes the record. It never fails the call. */
INTERNAL void redis_recording_finish(const Run *, RedisKeys *);

#endif

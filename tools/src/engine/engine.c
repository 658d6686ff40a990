#include "engine/engine.h"

#include "base/library.h"
#include "base/text.h"
#include "engine/mongodb/engine.h"
#include "engine/mysql/engine.h"
#include "engine/oracle/engine.h"
#include "engine/postgres/engine.h"
#include "engine/redis/engine.h"
#include "engine/sqlite/engine.h"

const Engine *engine_for(Call *call, EngineId engine) {
    static const Engine *(*const engines[ENGINE_COUNT + 1])(void) = {
#ifndef AGENTDB_OMIT_POSTGRES
        [ENGINE_POSTGRES] = postgres_engine,
#endif
#ifndef AGENTDB_OMIT_MYSQL
        [ENGINE_MYSQL] = mysql_engine,
#endif
#ifndef AGENTDB_OMIT_SQLITE
        [ENGINE_SQLITE] = sqlite_engine,
#endif
#ifndef AGENTDB_OMIT_MONGODB
        [ENGINE_MONGODB] = mongodb_engine,
#endif
#ifndef AGENTDB_OMIT_REDIS
        [ENGINE_REDIS] = redis_engine,
#endif
#ifndef AGENTDB_OMIT_ORACLE
        [ENGINE_ORACLE] = oracle_engine,
#endif
        [ENGINE_COUNT] = NULL, /* so that the list is never empty */
    };
    if (engines[engine])
        return library_load(call, engine_name(engine)) ? engines[engine]() : NULL;

    Buffer macro = { .arena = &call->arena };
    for (const char *name = engine_name(engine); *name; name++)
        buffer_add_char(&macro, char_upper(*name));
    call_fail(call, ERROR_VALIDATION, "Use a build of agentdb that has this engine.",
              "cannot use %s: this build was made with AGENTDB_OMIT_%s", engine_title(engine), buffer_text(&macro).ptr);
    return NULL;
}

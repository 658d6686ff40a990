#include "engine/redis/survey.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/name_map.h"

enum { SURVEY_MOST_SCANS = 10, SURVEY_KEYS_A_SCAN = 1000 };

bool redis_survey_keys(Session *session, KeySurvey *survey) {
    Arena *arena = &session->call->arena;
    NameMap seen = { .arena = arena }; /* a scan may give a key twice */
    const char *cursor = "0";
    *survey = (KeySurvey){ .is_partial = true };
    for (int scans = 0; survey->is_partial && scans < SURVEY_MOST_SCANS; scans++) {
        Statement statement = { .text = str_of(arena_printf(arena, "SCAN %s COUNT %d", cursor, SURVEY_KEYS_A_SCAN)) };
        Rows rows;
        rows_start(&rows, arena, 0);
        Run run = { .sink = &rows.sink };
        if (!session_ask_into(session, statement, &run))
            return false;
        cursor = run.next_cursor ? run.next_cursor : "0";
        survey->is_partial = strcmp(cursor, "0") != 0;
        survey->notice = run.notice;
        for (size_t i = 0; i < rows.count; i++) {
            Str key = rows.items[i].values[0].text;
            if (!name_map_get(&seen, key) && name_map_put(&seen, key, 0) &&
                ARENA_PUSH(arena, survey->keys, survey->count))
                survey->keys[survey->count - 1] = key;
        }
    }
    return call_ok(session->call);
}

#endif

/* A MongoDB user, from the privileges that connectionStatus lists. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/health/role.h"
#include "guard/words.h"

/* Any other action counts as one that writes. */
static const char role_mongo_reading_actions[] =
    "find list* view* get* changestream collstats dbstats dbhash indexstats plancacheread killcursors "
    "connpoolstats hostinfo inprog netstat replsetget* serverstatus shardingstate top useuuid "
    "checkfreemonitoringstatus "
    "checkmetadataconsistency querystatsread* shardeddatadistribution allcollectionstats operationmetrics "
    "performrawdataoperations";

static bool role_mongo_ask(Session *session, MongoAction action, Rows *rows) {
    return session_ask(session, (Statement){ .text = STR("{}"), .mongo.action = action }, 1, rows);
}

bool ping_mongodb(Session *session) {
    return role_mongo_ask(session, MONGO_CONNECTION_STATUS, &(Rows){ 0 });
}

/* Without access control, a connection that has not logged in may do everything; with it, nothing. */
static bool role_mongo_judge_stranger(Role *role) {
    Rows rows;
    if (role_mongo_ask(role->session, MONGO_LIST_COLLECTIONS, &rows))
        return role_conclude(role, ROLE_CAN_WRITE, "the server asks for no login (start it with --auth)");
    return false;
}

static bool role_mongo_judge_privileges(Role *role, const Json *privileges) {
    JSON_EACH (privilege, privileges) {
        const Json *actions = json_get(privilege, "actions");
        const char *database = json_string(json_get(json_get(privilege, "resource"), "db"));
        JSON_EACH (action, actions)
            if (!words_contain(role_mongo_reading_actions, action->text))
                return role_conclude(role, ROLE_CAN_WRITE,
                                     arena_printf(role->arena, "it has the action %s on %s", action->text.ptr,
                                                  str_of(database).len ? database : "the whole server"));
    }
    return role_conclude(role, ROLE_ONLY_READS, "it has no privilege that writes");
}

bool role_in_mongodb(Role *role) {
    Rows build, status;
    if (!role_mongo_ask(role->session, MONGO_BUILD_INFO, &build) ||
        !role_mongo_ask(role->session, MONGO_CONNECTION_STATUS, &status))
        return false;
    if (!build.count || !status.count)
        return role_conclude(role, ROLE_UNKNOWN, "the server does not say");
    role->version = arena_printf(role->arena, "MongoDB %s", row_text(build.items, "version").ptr);

    const char *database = role->session->target->database;
    Buffer quoted = { .arena = role->arena };
    json_add_string(&quoted, str_of(database ? database : "CHOOSE_A_DATABASE"));
    ROLE_ADVISE(role,
                "db.getSiblingDB(%s).createUser({\"user\": \"" ROLE_NEW_NAME "\", \"pwd\": \"" ROLE_NEW_PASSWORD
                "\", \"roles\": [\"read\"]})",
                buffer_text(&quoted).ptr);

    const Json *login = json_parse(role->arena, row_text(status.items, "authInfo"), NULL);
    const Json *users = json_get(login, "authenticatedUsers"),
               *privileges = json_get(login, "authenticatedUserPrivileges");
    role->name = json_string(json_get(users ? users->first : NULL, "user"));
    if (!role->name)
        return role_mongo_judge_stranger(role);
    return privileges ? role_mongo_judge_privileges(role, privileges)
                      : role_conclude(role, ROLE_UNKNOWN, "the server does not list its privileges");
}

#endif

/* What a server says of itself and of the role that is logged in. Nothing is written to find it out. */
#ifndef AGENTDB_ENGINE_HEALTH_ROLE_H
#define AGENTDB_ENGINE_HEALTH_ROLE_H

#include "base/names.h"
#include "engine/session.h"

/* What stands in the statements that make a read-only role. */
#define ROLE_NEW_NAME "agent_reader"
#define ROLE_NEW_PASSWORD "CHOOSE_A_PASSWORD"

typedef enum { ROLE_UNKNOWN, ROLE_ONLY_READS, ROLE_CAN_WRITE } RolePower;

/* Starts as { .session, .arena }. Text that is unknown stays NULL. */
typedef struct Role {
    Session *session;
    Arena *arena;
    const char *version, *name;
    RolePower power;
    const char *reason;      /* for the power, in lower case: "it is a superuser" */
    bool needs_strict_guard; /* a read can reach code, through a view for one, that lifts the engine's own guard */
    Names remedy;            /* statements that would make a role which only reads */
} Role;

/* What is known of the role's power, and why. Always true. */
INLINE bool role_conclude(Role *role, RolePower power, const char *reason) {
    role->power = power;
    role->reason = reason;
    return true;
}

#define ROLE_ADVISE(role, ...) names_add((role)->arena, &(role)->remedy, arena_printf((role)->arena, __VA_ARGS__))

#endif

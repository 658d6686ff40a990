/* Every command. Each is defined beside its function; commands.c gives their order. */
#ifndef AGENTDB_FRONT_CLI_COMMANDS_H
#define AGENTDB_FRONT_CLI_COMMANDS_H

#include "front/cli/cli.h"

#ifndef AGENTDB_OMIT_MAIN

INTERNAL const Command *query_command(void);
INTERNAL const Command *run_command(void);
INTERNAL const Command *mongo_command(void);
INTERNAL const Command *undo_command(void);
INTERNAL const Command *mask_command(void);
INTERNAL const Command *call_command(void);
INTERNAL const Command *classify_command(void);

INTERNAL const Command *schema_command(void);
INTERNAL const Command *tables_command(void);
INTERNAL const Command *describe_command(void);
INTERNAL const Command *preview_command(void);
INTERNAL const Command *explain_command(void);
INTERNAL const Command *health_command(void);

INTERNAL const Command *list_command(void);
INTERNAL const Command *add_command(void);
INTERNAL const Command *remove_command(void);
INTERNAL const Command *set_command(void);
INTERNAL const Command *password_command(void);

INTERNAL const Command *approve_command(void);
INTERNAL const Command *allow_command(void);
INTERNAL const Command *ui_command(void);
INTERNAL const Command *log_command(void);
INTERNAL const Command *status_command(void);

INTERNAL const Command *mcp_command(void);

INTERNAL const Command *help_command(void);
INTERNAL const Command *version_command(void);
INTERNAL const Command *completion_command(void);
INTERNAL const Command *manual_command(void);

#endif
#endif

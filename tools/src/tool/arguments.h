/* Holds a call's arguments to its tool's table. Each function that fails records a validation error. */
#ifndef AGENTDB_TOOL_ARGUMENTS_H
#define AGENTDB_TOOL_ARGUMENTS_H

#include "tool/tool.h"

/* The arguments as JSON text, which must outlive the result. */
INTERNAL const Json *arguments_parse(Call *, Str text);

/* The arguments as they were meant: null for what models send in place of nothing, and the value for a number, boolean
 * or array that came as its JSON text. It refuses nothing, and never opens a gate or lifts a limit on a write. */
INTERNAL const Json *arguments_as_meant(Arena *, const Tool *, const Json *arguments);

/* The row of that name, or NULL. */
INTERNAL const Argument *argument_named(const Tool *, Str name);

/* Names, types and bounds. arguments may be NULL. */
INTERNAL bool arguments_check(Call *, const Tool *, const Json *arguments);

/* Once the engine is known: refuses what it would ignore. */
INTERNAL bool arguments_check_engine(Call *, const Tool *, const Json *arguments, EngineId);

/* Whether ignoring the value would change nothing: it is absent, null, false, [] or {}. */
INTERNAL bool argument_is_idle(const Json *value);

/* Whether it is an array of strings, and not empty. */
INTERNAL bool argument_is_list_of_names(const Json *value);

/* A whole number, however it is written: some clients send 10 as 10.0. */
INTERNAL bool argument_integer(const Json *value, int64_t *integer);

/* The place of a value among choices that end in NULL, or -1. */
INTERNAL int argument_choice(const char *const *choices, const Json *value);

#endif

/* What the parts of the splitter share: where it is in the file, and what the file has done to its session so far. */
#ifndef AGENTDB_GUARD_SCRIPT_STATE_H
#define AGENTDB_GUARD_SCRIPT_STATE_H

#include "guard/script/script.h"
#include "guard/sql/names.h"
#include "guard/verdict.h"

/* The settings whose values are followed. */
typedef enum { FOLLOWS_NOTHING, FOLLOWS_MODES, FOLLOWS_ENCODING, FOLLOWS_AUTOCOMMIT, FOLLOWS_COUNT } Followed;

/* A MySQL variable in which the file has saved such a value, as dumps do. */
typedef struct {
    Str name;
    Followed setting;
    unsigned value;
} ScriptVariable;

typedef struct {
    unsigned values[FOLLOWS_COUNT]; /* the modes; whether an encoding is declared; whether autocommit is on */
    ScriptVariable variables[16];
} ScriptSession;

struct Script {
    Statement file;
    const char *trusted_functions;
    bool is_utf8, has_returns, has_failed;

    const char *at; /* what is left of the file's text */
    size_t line;    /* of at */

    Str delimiter;         /* MySQL's; empty for the semicolon */
    Str piece;             /* up to the next delimiter, which may be several statements */
    const char *piece_end; /* past that delimiter; NULL outside a piece */
    Buffer piece_copy;     /* the same, followed by a NUL */

    ScriptSession session;
    FileSummary summary;
    bool rollback_changes_modes; /* PostgreSQL takes settings back too */
};

/* Reads one statement's tokens as its server will: into the executable comments that it runs, and past the others. */
typedef struct {
    Script *script;
    Arena *arena;
    ScriptStep *step;
    Tokenizer tokenizer;
    Token token; /* the one that comes next */
} ScriptReader;

#define SCRIPT_RAISE(reader, class, hint, ...) \
    verdict_raise((reader)->arena, &(reader)->step->statement.verdict, class, hint, __VA_ARGS__)

/* ---- reader.c */

INTERNAL ScriptReader script_reader(Script *, Arena *, ScriptStep *);
INTERNAL void script_advance(ScriptReader *);
/* Takes the next token if it is one of these words. */
INTERNAL bool script_take(ScriptReader *, const char *words);
/* Takes all up to and with the first of these words outside parentheses; false if there is none. */
INTERNAL bool script_find(ScriptReader *, const char *words);

/* ---- client.c: the text that the client keeps to itself */

/* Takes the client's command that starts at the token, if one does. One that cannot be followed fails the step. */
INTERNAL bool script_take_client_command(Script *, Arena *, const Token *, ScriptStep *);
/* Whether statements end at something other than the semicolon. */
INTERNAL bool script_has_delimiter(const Script *);
/* Finds the piece that starts where the script stands. False if a long word runs on from its delimiter. */
INTERNAL bool script_find_piece(Script *);
/* The step is COPY … FROM stdin, and the script stands after it. */
INTERNAL void script_take_copy_data(Script *, Arena *, ScriptStep *);

/* ---- roles.c */

/* Gives a classified step its role, and follows what it does to the session and the transaction. */
INTERNAL void script_follow(Script *, Arena *, ScriptStep *);
/* The rest of BEGIN or SET TRANSACTION. */
INTERNAL void script_follow_characteristics(ScriptReader *);

/* ---- settings_*.c: each stands after its verb */

INTERNAL void script_follow_postgres_set(ScriptReader *, bool resets);
INTERNAL void script_follow_set_config(ScriptReader *);
INTERNAL void script_follow_mysql_set(ScriptReader *);
INTERNAL void script_follow_pragma(ScriptReader *);
/* Forgets the saved values that a MySQL statement may overwrite by other means than SET. */
INTERNAL void script_forget_assigned(ScriptReader);

/* ---- settings.c */

/* Makes the step destructive unless the setting is among those that are harmless with any value. */
INTERNAL void script_judge_setting(ScriptReader *, Str name);
INTERNAL void script_follow_encoding(ScriptReader *, Str encoding);
/* Refuses the step, because later statements could be read otherwise than agentdb reads them. */
INTERNAL void script_cannot_follow(ScriptReader *, const char *setting);

#endif

/* What masks need to know of a SQL catalog. A survey of all names says which tables need no closer look, and stays
 * with a warm connection; any other table is described when a statement names it. */
#ifndef AGENTDB_ENGINE_MASK_SURVEY_H
#define AGENTDB_ENGINE_MASK_SURVEY_H

#include "engine/mask/dialect.h"

/* What goes by a name, in any schema and any case. */
enum {
    NAME_IS_TABLE = 1,
    NAME_IS_GUARDED = 2,  /* a table that is hidden, or has a masked column */
    NAME_IS_DERIVED = 4,  /* a view, or something else whose rows come from elsewhere */
    NAME_IS_PURE = 8,     /* a function that reads no table */
    NAME_IS_ROUTINE = 16, /* one that might */
    NAME_HAS_TRIGGERS = 32,
    NAME_IS_SCHEMA = 64,
    NAME_IS_LINKED = 128, /* a key or partition of this table masks a column that no rule does */
};

typedef struct {
    const char *schema, *table, *column; /* without a column it is the whole table */
} MaskName;

/* A foreign key's column and the one that it refers to; or, without columns, a partition and its parent. */
typedef struct {
    MaskName from, to;
} MaskLink;

typedef struct MaskSurvey {
    const char *rules; /* that it was made for */
    int64_t made_ms;
    const char *secret; /* of the pseudonyms, once it has been needed */
    Names schemas;      /* that it covers, where the engine lists one at a time */
    NameMap names;      /* in lower case, alone and after their schema's */
    NameMap held;       /* the masked columns and hidden tables, those that keys and partitions lead to included */
    MaskName *hidden;   /* those tables */
    size_t hidden_count;
    bool has_linked; /* some table is NAME_IS_LINKED */
    Names operators;
    Names matched;  /* the rules that matched something */
    NameMap places; /* of the masked tables that have been described, in tables */
    struct MaskTable **tables;
    size_t table_count;
} MaskSurvey;

typedef enum {
    MASK_TABLE_PLAIN,
    MASK_TABLE_VIEW,
    MASK_TABLE_STORED,  /* a materialized view */
    MASK_TABLE_VIRTUAL, /* a module fills it, as its definition says */
    MASK_TABLE_OPAQUE,  /* nothing says where its rows come from */
} MaskTableKind;

typedef struct {
    const char *name, *type;
    const char *indexes; /* those that it leads, as the dialect wants them; or NULL */
    bool is_masked, is_key;
    bool is_invisible; /* left out of * */
} MaskColumn;

typedef struct MaskTable {
    const char *schema, *name; /* as the catalog spells them */
    MaskTableKind kind;
    const char *definition;
    MaskColumn *columns;
    size_t column_count;
    bool is_hidden, has_masks;
    bool has_masked_index; /* one that a masked column leads */
    int64_t described_ms;
} MaskTable;

/* The survey, made or widened if need be so that it covers that schema (NULL: the session's own). NULL when the call
 * has failed. It lasts until survey_renew or the session's end. */
INTERNAL MaskSurvey *survey_of(Session *, const char *schema);

/* The same, but perhaps empty, for an engine that fills it in itself. */
INTERNAL MaskSurvey *survey_kept(Session *);

/* Drops a survey from before this call. Returns whether there was one. */
INTERNAL bool survey_renew(Session *);

/* The NAME_ bits; 0 for a name that is not there. schema may be NULL. */
INTERNAL unsigned survey_name(Session *, const char *schema, const char *name);

/* Whether the rules, or a key or partition that leads there, cover a column or hide a table. */
INTERNAL bool survey_holds(Session *, MaskName);

INTERNAL bool survey_check_rules(Session *);

/* The table that a statement would mean by this name. NULL if there is none, or the call has failed. */
INTERNAL const MaskTable *survey_describe(Session *, const char *schema, const char *name);

INTERNAL const MaskColumn *survey_column(const MaskTable *, const char *name);

/* Runs one of the dialect's queries. */
INTERNAL bool survey_ask(Session *, MaskQuery, const char *schema, const char *name, RowSink *);

/* A key for the maps, in the call's arena: the parts that are not NULL, in lower case. */
INTERNAL Str survey_key(Session *, MaskName);

#endif

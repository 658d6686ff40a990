/* db_query with script: true. Each statement's rows are a result of their own, and all of them share maxBytes. */
#ifndef AGENTDB_TOOL_QUERY_FILE_H
#define AGENTDB_TOOL_QUERY_FILE_H

#include "engine/file/run.h"
#include "render/result.h"
#include "tool/job.h"

/* The rows of one statement. */
typedef struct {
    size_t index; /* of the statement */
    Str rows;     /* a JSON array; ptr is NULL if not one fits */
    bool is_cut;
} FileRows;

typedef struct {
    RowSink sink;
    FileReport report;
    Job *job;
    const Statement *file;
    ResultOptions options;

    Result result; /* the latest */
    bool is_filling;
    size_t result_count, bytes;
    FileRows *kept;
    size_t kept_count;
    Buffer text;
    Result first_cut; /* if limit_reason is to be set */
} FileAnswer;

/* Gives the run its sink and its report. It must not move before file_answer_finish, which must follow. */
INTERNAL void file_answer_start(FileAnswer *, Job *, Run *);

/* Writes the job's answer, which has "results" after a failure too. */
INTERNAL void file_answer_finish(FileAnswer *, const Run *);

#endif

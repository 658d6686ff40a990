#include "engine/oracle/rows.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/oracle/errors.h"
#include "engine/oracle/values.h"

enum {
    ORACLE_BATCH_BYTES = 4 * 1024 * 1024,
    ORACLE_BATCH_ROWS = 1000,
    ORACLE_PIECE_BYTES = 32 * 1024,
    ORACLE_DESCRIPTOR_BYTES = 4096, /* a guess at what the client holds behind one */
    ORACLE_UTF8_GROWTH = 4,         /* at most, from a byte in the database's character set */
};

/* A LONG, which has no known size and no locator: all of it arrives, in pieces. */
typedef struct {
    Buffer kept;
    uint32_t piece_length; /* of the piece that the client has put behind kept */
    bool is_partial;
} OracleLong;

/* The arrays have an element for each row of a batch. */
typedef struct {
    const OracleType *type;
    uint8_t form;
    int8_t scale;
    size_t cell_bytes;
    size_t size; /* of an element of data */
    void *data;  /* values, descriptors or OracleLongs */
    int16_t *indicators;
    uint32_t *lengths;
} OracleField;

typedef struct {
    OracleQuery *query;
    OracleLink *link;
    RowSink *sink;
    uint32_t count, batch_capacity;
    Column *columns;
    OracleField *fields;
    Value *values;
    Arena batch_memory, row_memory;
} OracleRows;

/* ---- LONG values */

static bool oracle_is_long(const OracleField *field) {
    return field->type->described_as == SQLT_LNG || field->type->described_as == SQLT_LBI;
}

/* Past the cap, each piece overwrites the one before. */
static void oracle_keep_piece(OracleLong *value, size_t cell_bytes) {
    if (cell_bytes && value->kept.len >= cell_bytes)
        value->is_partial |= value->piece_length > 0;
    else
        value->kept.len += value->piece_length;
    value->piece_length = 0;
}

static int32_t oracle_place_piece(void *context, void *define, uint32_t row, void **buffer, uint32_t **length,
                                  uint8_t *piece, void **indicator, uint16_t **code) {
    (void)define, (void)piece;
    OracleField *field = context;
    OracleLong *value = (OracleLong *)field->data + row;
    oracle_keep_piece(value, field->cell_bytes);
    *buffer = buffer_reserve(&value->kept, ORACLE_PIECE_BYTES);
    value->piece_length = *buffer ? ORACLE_PIECE_BYTES : 0;
    *length = &value->piece_length;
    *indicator = &field->indicators[row];
    *code = NULL;
    return *buffer ? OCI_CONTINUE : OCI_ERROR;
}

/* ---- Columns */

static size_t oracle_element_size(const OracleField *field, uint16_t described_size) {
    if (oracle_is_long(field))
        return sizeof(OracleLong);
    if (field->type->descriptor)
        return sizeof(void *);
    if (field->type->size)
        return field->type->size;
    size_t size = described_size ? described_size : 1; /* SELECT NULL has none */
    return field->type->kind == VALUE_TEXT ? size * ORACLE_UTF8_GROWTH : size;
}

static bool oracle_read_description(OracleLink *link, void *description, Column *column, OracleField *field) {
    OracleConn *conn = link->conn;
    const char *name = NULL;
    uint32_t name_length = 0;
    uint16_t type = 0, size = 0;
    if (!oracle_ok(link,
                   conn->oci.AttrGet(description, OCI_DTYPE_PARAM, &name, &name_length, OCI_ATTR_NAME, conn->error)) ||
        !oracle_get(link, description, OCI_DTYPE_PARAM, OCI_ATTR_DATA_TYPE, &type) ||
        !oracle_get(link, description, OCI_DTYPE_PARAM, OCI_ATTR_DATA_SIZE, &size))
        return false;
    column->name = arena_copy(&link->call->arena, (Str){ name, name_length });
    field->type = oracle_type_for(link->call, type, column->name);
    field->form = SQLCS_IMPLICIT;
    if (!field->type ||
        (field->type->national_name &&
         !oracle_get(link, description, OCI_DTYPE_PARAM, OCI_ATTR_CHARSET_FORM, &field->form)) ||
        (type == SQLT_NUM && !oracle_get(link, description, OCI_DTYPE_PARAM, OCI_ATTR_SCALE, &field->scale)))
        return false;
    column->type = field->form == SQLCS_NCHAR ? field->type->national_name : field->type->name;
    field->size = oracle_element_size(field, size);
    return true;
}

static bool oracle_describe(OracleRows *rows) {
    OracleLink *link = rows->link;
    OracleConn *conn = link->conn;
    Arena *arena = &link->call->arena;
    uint32_t count = 0;
    if (!oracle_get(link, rows->query->handle, OCI_HTYPE_STMT, OCI_ATTR_PARAM_COUNT, &count))
        return false;
    rows->columns = ARENA_ARRAY(arena, Column, count);
    rows->fields = ARENA_ARRAY(arena, OracleField, count);
    rows->values = ARENA_ARRAY(arena, Value, count);
    if (!rows->columns || !rows->fields || !rows->values)
        return call_out_of_memory(link->call);
    for (uint32_t i = 0; i < count; i++) {
        void *description = NULL;
        if (!oracle_ok(link, conn->oci.ParamGet(rows->query->handle, OCI_HTYPE_STMT, conn->error, &description, i + 1)))
            return false;
        bool is_read = oracle_read_description(link, description, &rows->columns[i], &rows->fields[i]);
        conn->oci.DescriptorFree(description, OCI_DTYPE_PARAM);
        if (!is_read)
            return false;
    }
    rows->count = count;
    return true;
}

static uint32_t oracle_batch_capacity(const OracleRows *rows, size_t wanted_rows) {
    size_t width = 1;
    for (uint32_t i = 0; i < rows->count; i++) {
        const OracleField *field = &rows->fields[i];
        width += oracle_is_long(field)     ? 2 * ORACLE_PIECE_BYTES
                 : field->type->descriptor ? ORACLE_DESCRIPTOR_BYTES
                                           : field->size;
    }
    size_t capacity = ORACLE_BATCH_BYTES / width + 1;
    capacity = capacity < ORACLE_BATCH_ROWS ? capacity : ORACLE_BATCH_ROWS;
    return (uint32_t)(wanted_rows && wanted_rows < capacity ? wanted_rows : capacity);
}

static bool oracle_allocate_field(OracleRows *rows, OracleField *field) {
    Call *call = rows->link->call;
    OracleConn *conn = rows->link->conn;
    field->cell_bytes = rows->sink ? rows->sink->cell_bytes : 1;
    field->data = arena_array(&call->arena, rows->batch_capacity, field->size);
    field->indicators = ARENA_ARRAY(&call->arena, int16_t, rows->batch_capacity);
    field->lengths = ARENA_ARRAY(&call->arena, uint32_t, rows->batch_capacity);
    if (!call_ok(call))
        return false;
    for (uint32_t row = 0; field->type->descriptor && row < rows->batch_capacity; row++)
        if (!oci_succeeded(
                conn->oci.DescriptorAlloc(conn->env, (void **)field->data + row, field->type->descriptor, 0, NULL)))
            return call_out_of_memory(call);
    return true;
}

static bool oracle_define_field(OracleRows *rows, OracleField *field, uint32_t position) {
    OracleLink *link = rows->link;
    const Oci *oci = &link->conn->oci;
    void *statement = rows->query->handle, *error = link->conn->error;
    void *define = NULL; /* the statement owns it */
    uint16_t type = field->type->fetched_as;
    if (oracle_is_long(field))
        return oracle_ok(link, oci->DefineByPos2(statement, &define, error, position, NULL, INT32_MAX, type, NULL, NULL,
                                                 NULL, OCI_DYNAMIC_FETCH)) &&
               oracle_ok(link, oci->DefineDynamic(define, error, field, oracle_place_piece));
    return oracle_ok(link, oci->DefineByPos2(statement, &define, error, position, field->data, (int64_t)field->size,
                                             type, field->indicators, field->lengths, NULL, OCI_DEFAULT)) &&
           (field->form != SQLCS_NCHAR ||
            oracle_ok(link, oci->AttrSet(define, OCI_HTYPE_DEFINE, &field->form, 0, OCI_ATTR_CHARSET_FORM, error)));
}

static bool oracle_define(OracleRows *rows, size_t wanted_rows) {
    rows->batch_capacity = oracle_batch_capacity(rows, wanted_rows);
    for (uint32_t i = 0; i < rows->count; i++)
        if (!oracle_allocate_field(rows, &rows->fields[i]) || !oracle_define_field(rows, &rows->fields[i], i + 1))
            return false;
    return true;
}

static void oracle_free_descriptors(OracleRows *rows, const OracleField *field) {
    void **descriptors = field->type->descriptor ? field->data : NULL;
    for (uint32_t row = 0; descriptors && row < rows->batch_capacity && descriptors[row]; row++)
        rows->link->conn->oci.DescriptorFree(descriptors[row], field->type->descriptor);
}

/* ---- Rows */

static void oracle_clear_batch(OracleRows *rows) {
    arena_reset(&rows->batch_memory);
    for (OracleField *field = rows->fields; field < rows->fields + rows->count; field++)
        for (uint32_t row = 0; row < rows->batch_capacity; row++) {
            field->indicators[row] = 0;
            field->lengths[row] = (uint32_t)field->size;
            if (oracle_is_long(field))
                ((OracleLong *)field->data)[row] = (OracleLong){ .kept.arena = &rows->batch_memory };
        }
}

/* The fetch that reaches the end can bring rows too. */
static bool oracle_fetch(OracleRows *rows, uint32_t wanted, uint32_t *fetched, bool *has_more) {
    OracleLink *link = rows->link;
    void *statement = rows->query->handle;
    oracle_clear_batch(rows);
    if (!oracle_may_send(link))
        return false;
    int status = link->conn->oci.StmtFetch2(statement, link->conn->error, wanted, OCI_FETCH_NEXT, 0, OCI_DEFAULT);
    if (rows->batch_memory.exhausted)
        return call_out_of_memory(link->call);
    *has_more = status != OCI_NO_DATA;
    return (!*has_more || oracle_ok(link, status)) &&
           oracle_get(link, statement, OCI_HTYPE_STMT, OCI_ATTR_ROWS_FETCHED, fetched);
}

/* To Oracle a LONG without bytes is NULL. */
static Value oracle_long_value(const OracleField *field, OracleLong *value) {
    oracle_keep_piece(value, field->cell_bytes);
    return (Value){ value->kept.len ? field->type->kind : VALUE_NULL, buffer_text(&value->kept), value->is_partial };
}

static bool oracle_take_value(OracleRows *rows, uint32_t column, uint32_t row) {
    const OracleField *field = &rows->fields[column];
    Value *value = &rows->values[column];
    void *element = (char *)field->data + row * field->size;
    *value = (Value){ .kind = VALUE_NULL, .text = STR("") };
    if (field->indicators[row] == OCI_IND_NULL)
        return true;
    if (oracle_is_long(field)) {
        *value = oracle_long_value(field, element);
        return true;
    }
    if (field->indicators[row] != 0)
        return call_fail(rows->link->call, ERROR_DATABASE, "Select TO_CLOB of the column instead.",
                         "a value in column \"%.*s\" is longer than the server declared",
                         STR_ARG(rows->columns[column].name));
    OracleCell cell = { .link = rows->link,
                        .type = field->type,
                        .bytes = { element, field->lengths[row] },
                        .descriptor = field->type->descriptor ? *(void **)element : NULL,
                        .form = field->form,
                        .scale = field->scale,
                        .cell_bytes = field->cell_bytes,
                        .text.arena = &rows->row_memory };
    *value = (Value){ .kind = field->type->kind, .text = cell.bytes };
    return !field->type->convert || field->type->convert(&cell, value);
}

/* Whether the sink took them all. */
static bool oracle_send_batch(OracleRows *rows, uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        arena_reset(&rows->row_memory);
        for (uint32_t column = 0; column < rows->count; column++)
            if (!oracle_take_value(rows, column, row))
                return false;
        if (!rows->sink->row(rows->sink, rows->values))
            return false;
    }
    return true;
}

/* The columns wait for the first batch, so that a read which fails there can be tried again. */
static void oracle_stream(OracleRows *rows, size_t wanted_rows, bool is_write) {
    RowSink *sink = rows->sink;
    bool has_more = true, is_wanted = sink != NULL;
    for (size_t sent = 0; has_more && (is_wanted || is_write);) {
        size_t left = wanted_rows > sent ? wanted_rows - sent : SIZE_MAX;
        uint32_t fetched = 0;
        if (!oracle_fetch(rows, left < rows->batch_capacity ? (uint32_t)left : rows->batch_capacity, &fetched,
                          &has_more))
            return;
        is_wanted =
            is_wanted && (sent || sink->columns(sink, rows->columns, rows->count)) && oracle_send_batch(rows, fetched);
        sent += fetched;
    }
}

bool oracle_deliver_rows(OracleQuery *query, RowSink *sink, bool is_write) {
    OracleRows rows = { .query = query, .link = query->link, .sink = sink };
    size_t wanted_rows = sink && !is_write ? sink->fetch_rows : 0;
    if (oracle_describe(&rows) && oracle_define(&rows, wanted_rows))
        oracle_stream(&rows, wanted_rows, is_write);
    oracle_query_close(query); /* first, since it refers to all the rest */
    for (uint32_t i = 0; i < rows.count; i++)
        oracle_free_descriptors(&rows, &rows.fields[i]);
    arena_free(&rows.batch_memory);
    arena_free(&rows.row_memory);
    return call_ok(query->link->call);
}

#endif

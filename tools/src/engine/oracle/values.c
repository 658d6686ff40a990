#include "engine/oracle/values.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "base/number.h"
#include "engine/oracle/errors.h"
#include "engine/oracle/number.h"

#include <stdlib.h>

enum {
    ORACLE_DATE_SIZE = 7,
    ORACLE_ROWID_TEXT_SIZE = 5400, /* the longest UROWID, 4000 bytes, in base 64 */
    ORACLE_MAX_UTF8_BYTES = 4,
};

static bool oracle_cell_done(OracleCell *cell, Value *value) {
    value->text = buffer_text(&cell->text);
    return !cell->text.failed || call_out_of_memory(cell->link->call);
}

/* ---- Numbers */

/* Whole numbers in a column with a scale are decimals too, so that the column has one kind. */
static bool oracle_convert_number(OracleCell *cell, Value *value) {
    value->kind = oracle_number_add(&cell->text, (const OracleNumber *)cell->bytes.ptr);
    if (value->kind == VALUE_NULL)
        return call_fail(cell->link->call, ERROR_DATABASE, "Select DUMP() of the column to see its bytes.",
                         "a stored NUMBER is malformed");
    if (value->kind == VALUE_INTEGER && cell->scale > 0)
        value->kind = VALUE_DECIMAL;
    return oracle_cell_done(cell, value);
}

static bool oracle_convert_float(OracleCell *cell, Value *value) {
    NumberText digits;
    float real;
    memcpy(&real, cell->bytes.ptr, sizeof real);
    buffer_add(&cell->text, number_from_float(&digits, real));
    return oracle_cell_done(cell, value);
}

static bool oracle_convert_double(OracleCell *cell, Value *value) {
    NumberText digits;
    double real;
    memcpy(&real, cell->bytes.ptr, sizeof real);
    buffer_add(&cell->text, number_from_double(&digits, real));
    return oracle_cell_done(cell, value);
}

static bool oracle_convert_boolean(OracleCell *cell, Value *value) {
    int truth;
    memcpy(&truth, cell->bytes.ptr, sizeof truth);
    value->text = truth ? STR("true") : STR("false");
    return true;
}

/* ---- Dates and times */

/* Oracle calls 1 BC the year -1, and ISO 8601 calls it 0. */
static void oracle_add_date(Buffer *out, int year, int month, int day) {
    year += year < 0;
    buffer_printf(out, "%s%04d-%02d-%02d", year < 0 ? "-" : "", abs(year), month, day);
}

static void oracle_add_fraction(Buffer *out, uint32_t nanoseconds) {
    int digits = 9;
    for (; nanoseconds && nanoseconds % 10 == 0; nanoseconds /= 10)
        digits--;
    if (nanoseconds)
        buffer_printf(out, ".%0*u", digits, (unsigned)nanoseconds);
}

/* The century and the year are stored plus 100, and the hour, minute and second plus one. */
static bool oracle_convert_date(OracleCell *cell, Value *value) {
    const uint8_t *date = (const uint8_t *)cell->bytes.ptr;
    oracle_add_date(&cell->text, 100 * (date[0] - 100) + date[1] - 100, date[2], date[3]);
    buffer_printf(&cell->text, "T%02d:%02d:%02d", date[4] - 1, date[5] - 1, date[6] - 1);
    return oracle_cell_done(cell, value);
}

static bool oracle_convert_timestamp(OracleCell *cell, Value *value) {
    OracleConn *conn = cell->link->conn;
    int16_t year;
    uint8_t month, day, hour, minute, second;
    uint32_t nanoseconds;
    if (!oracle_ok(cell->link,
                   conn->oci.DateTimeGetDate(conn->session, conn->error, cell->descriptor, &year, &month, &day)) ||
        !oracle_ok(cell->link, conn->oci.DateTimeGetTime(conn->session, conn->error, cell->descriptor, &hour, &minute,
                                                         &second, &nanoseconds)))
        return false;
    oracle_add_date(&cell->text, year, month, day);
    buffer_printf(&cell->text, "T%02d:%02d:%02d", hour, minute, second);
    oracle_add_fraction(&cell->text, nanoseconds);
    return oracle_cell_done(cell, value);
}

static bool oracle_convert_zoned(OracleCell *cell, Value *value) {
    OracleConn *conn = cell->link->conn;
    int8_t hours, minutes;
    if (!oracle_convert_timestamp(cell, value) ||
        !oracle_ok(cell->link,
                   conn->oci.DateTimeGetTimeZoneOffset(conn->session, conn->error, cell->descriptor, &hours, &minutes)))
        return false;
    buffer_printf(&cell->text, "%c%02d:%02d", hours < 0 || minutes < 0 ? '-' : '+', abs(hours), abs(minutes));
    return oracle_cell_done(cell, value);
}

/* Every field of a negative interval is negative or zero. */
static bool oracle_convert_months(OracleCell *cell, Value *value) {
    OracleConn *conn = cell->link->conn;
    int32_t years, months;
    if (!oracle_ok(cell->link,
                   conn->oci.IntervalGetYearMonth(conn->session, conn->error, &years, &months, cell->descriptor)))
        return false;
    buffer_printf(&cell->text, "%sP%dY%dM", years < 0 || months < 0 ? "-" : "", abs(years), abs(months));
    return oracle_cell_done(cell, value);
}

static bool oracle_convert_seconds(OracleCell *cell, Value *value) {
    OracleConn *conn = cell->link->conn;
    int32_t days, hours, minutes, seconds, nanoseconds;
    if (!oracle_ok(cell->link, conn->oci.IntervalGetDaySecond(conn->session, conn->error, &days, &hours, &minutes,
                                                              &seconds, &nanoseconds, cell->descriptor)))
        return false;
    bool is_negative = days < 0 || hours < 0 || minutes < 0 || seconds < 0 || nanoseconds < 0;
    buffer_printf(&cell->text, "%sP%dDT%dH%dM%d", is_negative ? "-" : "", abs(days), abs(hours), abs(minutes),
                  abs(seconds));
    oracle_add_fraction(&cell->text, (uint32_t)abs(nanoseconds));
    buffer_add_char(&cell->text, 'S');
    return oracle_cell_done(cell, value);
}

/* ---- LOBs, whose units are bytes or, for text, UTF-16 code units */

/* One read from the start, so that no offset can fall within a character. It leaves failure to the caller. */
static int oracle_read_lob_start(OracleCell *cell, uint64_t units) {
    OracleConn *conn = cell->link->conn;
    bool is_text = cell->type->fetched_as == SQLT_CLOB;
    uint64_t bytes = is_text ? 0 : units, characters = is_text ? units : 0;
    uint64_t size = units * (is_text ? ORACLE_MAX_UTF8_BYTES : 1);
    char *room = size < SIZE_MAX / 2 ? buffer_reserve(&cell->text, (size_t)size) : NULL;
    if (!room)
        call_out_of_memory(cell->link->call);
    if (!oracle_may_send(cell->link))
        return OCI_ERROR;
    int status = conn->oci.LobRead2(conn->service, conn->error, cell->descriptor, &bytes, &characters, 1, room, size,
                                    OCI_ONE_PIECE, NULL, NULL, OCI_AL32UTF8, cell->form);
    cell->text.len = oci_succeeded(status) ? (size_t)bytes : 0;
    return status;
}

static bool oracle_read_lob(OracleCell *cell, uint64_t length, Value *value) {
    uint64_t units = cell->cell_bytes && cell->cell_bytes < length ? cell->cell_bytes : length;
    int status = oracle_read_lob_start(cell, units);
    if (status == OCI_ERROR && units < length) {
        OracleFault fault;
        oracle_read_fault(cell->link->conn, status, &fault);
        if (fault.code == ORA_SPLIT_CHARACTER)
            status = oracle_read_lob_start(cell, ++units);
    }
    value->is_partial = units < length;
    return oracle_ok(cell->link, status);
}

/* The result of an expression takes up the server's temporary space until it is freed. */
static bool oracle_free_temporary_lob(OracleCell *cell) {
    OracleLink *link = cell->link;
    OracleConn *conn = link->conn;
    int is_temporary = 0;
    return oracle_ok(link, conn->oci.LobIsTemporary(conn->env, conn->error, cell->descriptor, &is_temporary)) &&
           (!is_temporary ||
            (oracle_may_send(link) &&
             oracle_ok(link, conn->oci.LobFreeTemporary(conn->service, conn->error, cell->descriptor))));
}

static bool oracle_convert_lob(OracleCell *cell, Value *value) {
    OracleLink *link = cell->link;
    OracleConn *conn = link->conn;
    uint64_t length = 0; /* an empty one is not read: an amount of 0 would start a stream */
    return oracle_may_send(link) &&
           oracle_ok(link, conn->oci.LobGetLength2(conn->service, conn->error, cell->descriptor, &length)) &&
           (!length || oracle_read_lob(cell, length, value)) && oracle_free_temporary_lob(cell) &&
           oracle_cell_done(cell, value);
}

/* ---- Types */

static const OracleType oracle_types[] = {
    { SQLT_CHR, "VARCHAR2", "NVARCHAR2", SQLT_CHR, 0, 0, VALUE_TEXT, NULL },
    { SQLT_AFC, "CHAR", "NCHAR", SQLT_CHR, 0, 0, VALUE_TEXT, NULL },
    { SQLT_BIN, "RAW", NULL, SQLT_BIN, 0, 0, VALUE_BYTES, NULL },
    { SQLT_LNG, "LONG", NULL, SQLT_CHR, 0, 0, VALUE_TEXT, NULL },
    { SQLT_LBI, "LONG RAW", NULL, SQLT_BIN, 0, 0, VALUE_BYTES, NULL },
    { SQLT_RDD, "ROWID", NULL, SQLT_CHR, ORACLE_ROWID_TEXT_SIZE, 0, VALUE_TEXT, NULL },
    { SQLT_NUM, "NUMBER", NULL, SQLT_VNU, sizeof(OracleNumber), 0, VALUE_DECIMAL, oracle_convert_number },
    { SQLT_IBFLOAT, "BINARY_FLOAT", NULL, SQLT_BFLOAT, sizeof(float), 0, VALUE_FLOAT, oracle_convert_float },
    { SQLT_IBDOUBLE, "BINARY_DOUBLE", NULL, SQLT_BDOUBLE, sizeof(double), 0, VALUE_FLOAT, oracle_convert_double },
    { SQLT_BOL, "BOOLEAN", NULL, SQLT_BOL, sizeof(int), 0, VALUE_BOOLEAN, oracle_convert_boolean },
    { SQLT_DAT, "DATE", NULL, SQLT_DAT, ORACLE_DATE_SIZE, 0, VALUE_TEXT, oracle_convert_date },
    { SQLT_TIMESTAMP, "TIMESTAMP", NULL, SQLT_TIMESTAMP, 0, OCI_DTYPE_TIMESTAMP, VALUE_TEXT, oracle_convert_timestamp },
    { SQLT_TIMESTAMP_TZ, "TIMESTAMP WITH TIME ZONE", NULL, SQLT_TIMESTAMP_TZ, 0, OCI_DTYPE_TIMESTAMP_TZ, VALUE_TEXT,
      oracle_convert_zoned },
    { SQLT_TIMESTAMP_LTZ, "TIMESTAMP WITH LOCAL TIME ZONE", NULL, SQLT_TIMESTAMP_LTZ, 0, OCI_DTYPE_TIMESTAMP_LTZ,
      VALUE_TEXT, oracle_convert_zoned },
    { SQLT_INTERVAL_YM, "INTERVAL YEAR TO MONTH", NULL, SQLT_INTERVAL_YM, 0, OCI_DTYPE_INTERVAL_YM, VALUE_TEXT,
      oracle_convert_months },
    { SQLT_INTERVAL_DS, "INTERVAL DAY TO SECOND", NULL, SQLT_INTERVAL_DS, 0, OCI_DTYPE_INTERVAL_DS, VALUE_TEXT,
      oracle_convert_seconds },
    { SQLT_CLOB, "CLOB", "NCLOB", SQLT_CLOB, 0, OCI_DTYPE_LOB, VALUE_TEXT, oracle_convert_lob },
    { SQLT_BLOB, "BLOB", NULL, SQLT_BLOB, 0, OCI_DTYPE_LOB, VALUE_BYTES, oracle_convert_lob },
    { SQLT_JSON, "JSON", NULL, SQLT_CLOB, 0, OCI_DTYPE_LOB, VALUE_JSON, oracle_convert_lob },
};

static const struct {
    uint16_t described_as;
    const char *what, *hint;
} oracle_unreadable_types[] = {
    { SQLT_NTY, "an object, a collection or XMLTYPE",
      "Select its attributes, or turn it into text with JSON_OBJECT or XMLSERIALIZE." },
    { SQLT_BFILE, "a BFILE, which is a file on the server", "Leave the column out, or select TO_BLOB of it." },
    { SQLT_RSET, "a cursor", "Use a join, or JSON_ARRAYAGG, instead." },
    { SQLT_VEC, "a VECTOR", "Leave the column out, or select VECTOR_SERIALIZE of it." },
    { 0, "of a type that is not known here", "Leave the column out, or cast it to text." },
};

const OracleType *oracle_type_for(Call *call, uint16_t described_as, Str column_name) {
    for (size_t i = 0; i < COUNT_OF(oracle_types); i++)
        if (oracle_types[i].described_as == described_as)
            return &oracle_types[i];
    size_t row = 0;
    while (oracle_unreadable_types[row].described_as && oracle_unreadable_types[row].described_as != described_as)
        row++;
    call_fail(call, ERROR_VALIDATION, oracle_unreadable_types[row].hint, "cannot read column \"%.*s\": it is %s",
              STR_ARG(column_name), oracle_unreadable_types[row].what);
    return NULL;
}

#endif

/* The part of the Oracle Call Interface that the driver uses, declared here because the library is loaded at run
 * time and its headers are not needed. Constants have Oracle's own names. */
#ifndef AGENTDB_ENGINE_ORACLE_OCI_H
#define AGENTDB_ENGINE_ORACLE_OCI_H

#include "base/call.h"

#ifndef AGENTDB_OMIT_ORACLE

enum { OCI_SUCCESS = 0, OCI_SUCCESS_WITH_INFO = 1, OCI_NO_DATA = 100, OCI_ERROR = -1, OCI_CONTINUE = -24200 };

enum {
    OCI_DEFAULT = 0,
    OCI_THREADED = 1,
    OCI_CRED_RDBMS = 1,
    OCI_NTV_SYNTAX = 1,
    OCI_DYNAMIC_FETCH = 2,
    OCI_FETCH_NEXT = 2,
    OCI_ONE_PIECE = 0,
    OCI_STMT_SELECT = 1,
    OCI_SERVER_NORMAL = 1,
    OCI_IND_NULL = -1,
    OCI_NUMBER_SIZE = 22,
    OCI_ERROR_MAXMSG_SIZE2 = 3072,
    OCI_AL32UTF8 = 873,
    SQLCS_IMPLICIT = 1,
    SQLCS_NCHAR = 2,
};

enum {
    OCI_HTYPE_ENV = 1,
    OCI_HTYPE_ERROR = 2,
    OCI_HTYPE_SVCCTX = 3,
    OCI_HTYPE_STMT = 4,
    OCI_HTYPE_DEFINE = 6,
    OCI_HTYPE_SERVER = 8,
    OCI_HTYPE_SESSION = 9,
    OCI_DTYPE_LOB = 50,
    OCI_DTYPE_PARAM = 53,
    OCI_DTYPE_INTERVAL_YM = 62,
    OCI_DTYPE_INTERVAL_DS = 63,
    OCI_DTYPE_TIMESTAMP = 68,
    OCI_DTYPE_TIMESTAMP_TZ = 69,
    OCI_DTYPE_TIMESTAMP_LTZ = 70,
};

/* Attributes pass through void pointers, so nothing checks the types given here. */
enum {
    OCI_ATTR_DATA_SIZE = 1,            /* of a column: uint16_t */
    OCI_ATTR_DATA_TYPE = 2,            /* uint16_t */
    OCI_ATTR_NAME = 4,                 /* char *, with a size */
    OCI_ATTR_SCALE = 6,                /* int8_t */
    OCI_ATTR_CHARSET_FORM = 32,        /* of a define too: uint8_t */
    OCI_ATTR_SERVER = 6,               /* of the service: a handle */
    OCI_ATTR_SESSION = 7,              /* a handle */
    OCI_ATTR_CALL_TIMEOUT = 531,       /* uint32_t, milliseconds a round trip */
    OCI_ATTR_USERNAME = 22,            /* of the session: text */
    OCI_ATTR_PASSWORD = 23,            /* text */
    OCI_ATTR_SERVER_STATUS = 143,      /* of the server: uint32_t */
    OCI_ATTR_PARAM_COUNT = 18,         /* of a statement: uint32_t, its columns */
    OCI_ATTR_STMT_TYPE = 24,           /* uint16_t */
    OCI_ATTR_PARSE_ERROR_OFFSET = 129, /* uint16_t, in bytes */
    OCI_ATTR_ROWS_FETCHED = 197,       /* uint32_t, by the last fetch */
    OCI_ATTR_STMT_IS_RETURNING = 218,  /* uint8_t */
    OCI_ATTR_UB8_ROW_COUNT = 457,      /* uint64_t */
};

enum {
    SQLT_CHR = 1,
    SQLT_NUM = 2,
    SQLT_VNU = 6,
    SQLT_LNG = 8,
    SQLT_DAT = 12,
    SQLT_BFLOAT = 21,
    SQLT_BDOUBLE = 22,
    SQLT_BIN = 23,
    SQLT_LBI = 24,
    SQLT_AFC = 96,
    SQLT_IBFLOAT = 100,
    SQLT_IBDOUBLE = 101,
    SQLT_RDD = 104,
    SQLT_NTY = 108,
    SQLT_CLOB = 112,
    SQLT_BLOB = 113,
    SQLT_BFILE = 114,
    SQLT_RSET = 116,
    SQLT_JSON = 119,
    SQLT_VEC = 127,
    SQLT_TIMESTAMP = 187,
    SQLT_TIMESTAMP_TZ = 188,
    SQLT_INTERVAL_YM = 189,
    SQLT_INTERVAL_DS = 190,
    SQLT_TIMESTAMP_LTZ = 232,
    SQLT_BOL = 252,
};

/* Asked, during a fetch, where the next piece of one row's value is to go. */
typedef int32_t OciPieceCallback(void *context, void *define, uint32_t row, void **buffer, uint32_t **length,
                                 uint8_t *piece, void **indicator, uint16_t **code);

/* Each member is the function of that name with OCI in front. */
typedef struct {
    void (*ClientVersion)(int *major, int *minor, int *update, int *patch, int *port_update);
    int (*EnvNlsCreate)(void **env, uint32_t mode, void *context, void *allocate, void *reallocate, void *release,
                        size_t extra_size, void **extra, uint16_t charset, uint16_t national_charset);
    int (*HandleAlloc)(const void *env, void **handle, uint32_t type, size_t extra_size, void **extra);
    int (*HandleFree)(void *handle, uint32_t type);
    int (*DescriptorAlloc)(const void *env, void **descriptor, uint32_t type, size_t extra_size, void **extra);
    int (*DescriptorFree)(void *descriptor, uint32_t type);
    int (*AttrGet)(const void *handle, uint32_t type, void *value, uint32_t *size, uint32_t attribute, void *error);
    int (*AttrSet)(void *handle, uint32_t type, void *value, uint32_t size, uint32_t attribute, void *error);
    int (*ErrorGet)(void *handle, uint32_t record, char *state, int32_t *code, char *text, uint32_t size,
                    uint32_t type);

    int (*ServerAttach)(void *server, void *error, const char *address, int32_t length, uint32_t mode);
    int (*ServerDetach)(void *server, void *error, uint32_t mode);
    int (*SessionBegin)(void *service, void *error, void *session, uint32_t credentials, uint32_t mode);
    int (*SessionEnd)(void *service, void *error, void *session, uint32_t mode);
    int (*TransCommit)(void *service, void *error, uint32_t flags);
    int (*TransRollback)(void *service, void *error, uint32_t flags);
    int (*Break)(void *service, void *error);

    int (*StmtPrepare2)(void *service, void **statement, void *error, const char *sql, uint32_t length, const char *key,
                        uint32_t key_length, uint32_t language, uint32_t mode);
    int (*StmtRelease)(void *statement, void *error, const char *key, uint32_t key_length, uint32_t mode);
    int (*BindByName2)(void *statement, void **bind, void *error, const char *name, int32_t name_length, void *value,
                       int64_t size, uint16_t type, void *indicator, uint32_t *length, uint16_t *code,
                       uint32_t array_capacity, uint32_t *array_length, uint32_t mode);
    int (*StmtExecute)(void *service, void *statement, void *error, uint32_t iterations, uint32_t first_row,
                       const void *snapshot_in, void *snapshot_out, uint32_t mode);
    int (*ParamGet)(const void *handle, uint32_t type, void *error, void **column, uint32_t position);
    int (*DefineByPos2)(void *statement, void **define, void *error, uint32_t position, void *values, int64_t size,
                        uint16_t type, void *indicators, uint32_t *lengths, uint16_t *codes, uint32_t mode);
    int (*DefineDynamic)(void *define, void *error, void *context, OciPieceCallback *);
    int (*StmtFetch2)(void *statement, void *error, uint32_t rows, uint16_t orientation, int32_t offset, uint32_t mode);

    int (*LobGetLength2)(void *service, void *error, void *lob, uint64_t *length);
    int (*LobRead2)(void *service, void *error, void *lob, uint64_t *bytes, uint64_t *characters, uint64_t offset,
                    void *buffer, uint64_t size, uint8_t piece, void *context, void *callback, uint16_t charset,
                    uint8_t form);
    int (*LobIsTemporary)(void *env, void *error, void *lob, int *is_temporary);
    int (*LobFreeTemporary)(void *service, void *error, void *lob);
    int (*DateTimeGetDate)(void *session, void *error, const void *moment, int16_t *year, uint8_t *month, uint8_t *day);
    int (*DateTimeGetTime)(void *session, void *error, void *moment, uint8_t *hour, uint8_t *minute, uint8_t *second,
                           uint32_t *nanoseconds);
    int (*DateTimeGetTimeZoneOffset)(void *session, void *error, const void *moment, int8_t *hours, int8_t *minutes);
    int (*IntervalGetYearMonth)(void *session, void *error, int32_t *years, int32_t *months, const void *interval);
    int (*IntervalGetDaySecond)(void *session, void *error, int32_t *days, int32_t *hours, int32_t *minutes,
                                int32_t *seconds, int32_t *nanoseconds, const void *interval);
} Oci;

/* Finds Oracle's client library, which then stays loaded: it has threads and exit handlers of its own. */
INTERNAL bool oci_load(Call *, Oci *);

INLINE bool oci_succeeded(int status) {
    return status == OCI_SUCCESS || status == OCI_SUCCESS_WITH_INFO;
}

#endif
#endif

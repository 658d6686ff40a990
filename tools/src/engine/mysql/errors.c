#include "engine/mysql/errors.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/number.h"

enum {
    MYDB_SYNTAX_ERROR = 1064,
    MYDB_TLS_DEMANDED = 3159,
    MYDB_SNIPPET_BYTES = 80, /* a syntax error quotes about this much, or else all that is left */
};

/* By number, since neither library's header names all of both servers' errors. */
typedef struct {
    unsigned number;
    ErrorKind kind;
    UnknownKind unknown;
    const char *hint;
} MydbMeaning;

#define MYDB_HINT_TRY_AGAIN "Check that the server is up, then try again."
#define MYDB_HINT_TIME_LIMIT "The server has a time limit of its own. Narrow the statement."
#define MYDB_HINT_PACKET "The statement or a value is larger than the server's max_allowed_packet. Send less at once."
#define MYDB_HINT_LOGIN "Check the user and password, and that this user may log in from this machine."
#define MYDB_HINT_ADDRESS "Check the host and port, or the socket's path, and that the server is running."
#define MYDB_HINT_PLUGIN                                                                                     \
    "This account's login method is missing here, or would send the password as it is. Use an account with " \
    "caching_sha2_password, mysql_native_password or ed25519."
#define MYDB_HINT_LOCAL_FILE "agentdb never sends local files to a server. Use INSERT with parameters."

static const MydbMeaning mydb_meanings[] = {
    { 1040, ERROR_CONNECTION, UNKNOWN_NOTHING, "The server is full. Try again later." },
    { 1044, ERROR_DATABASE, UNKNOWN_NOTHING, "Check the database's name, and that this user has been granted it." },
    { 1045, ERROR_DATABASE, UNKNOWN_NOTHING, MYDB_HINT_LOGIN },
    { 1046, ERROR_DATABASE, UNKNOWN_NOTHING, "Write the table as database.table. SHOW DATABASES lists the names." },
    { 1049, ERROR_DATABASE, UNKNOWN_NOTHING, "Check the database's name. SHOW DATABASES lists them." },
    { 1051, ERROR_DATABASE, UNKNOWN_TABLE, NULL },
    { 1053, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_TRY_AGAIN }, /* shutdown in progress */
    { 1054, ERROR_DATABASE, UNKNOWN_COLUMN, NULL },
    { 1109, ERROR_DATABASE, UNKNOWN_TABLE, NULL },
    { 1146, ERROR_DATABASE, UNKNOWN_TABLE, NULL },
    { 1148, ERROR_DATABASE, UNKNOWN_NOTHING, MYDB_HINT_LOCAL_FILE },
    { 1153, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_PACKET },
    { 1205, ERROR_DATABASE, UNKNOWN_NOTHING, "Another session holds the lock. Try again when it is done." },
    { 1213, ERROR_DATABASE, UNKNOWN_NOTHING, "The transaction was rolled back, so it is safe to try again." },
    { 1698, ERROR_DATABASE, UNKNOWN_NOTHING, MYDB_HINT_LOGIN },
    { 1927, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_TRY_AGAIN }, /* connection killed */
    { 1969, ERROR_TIMEOUT, UNKNOWN_NOTHING, MYDB_HINT_TIME_LIMIT },
    { 2068, ERROR_DATABASE, UNKNOWN_NOTHING, MYDB_HINT_LOCAL_FILE },
    { 3024, ERROR_TIMEOUT, UNKNOWN_NOTHING, MYDB_HINT_TIME_LIMIT },
    { 3948, ERROR_DATABASE, UNKNOWN_NOTHING, MYDB_HINT_LOCAL_FILE },
    { 4166, ERROR_DATABASE, UNKNOWN_NOTHING, MYDB_HINT_LOCAL_FILE },
    { CR_CONNECTION_ERROR, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_ADDRESS },
    { CR_CONN_HOST_ERROR, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_ADDRESS },
    { CR_UNKNOWN_HOST, ERROR_CONNECTION, UNKNOWN_NOTHING, "Check the host's name." },
    { CR_AUTH_PLUGIN_CANNOT_LOAD, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_PLUGIN },
#ifdef CR_PLUGIN_NOT_ALLOWED
    { CR_PLUGIN_NOT_ALLOWED, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_PLUGIN },
#endif
};

/* What OpenSSL and the two libraries say. The first that matches counts. */
static const struct {
    const char *phrase;
    TlsFault fault;
} mydb_tls_phrases[] = {
    { "SSL is required", TLS_FAULT_NOT_OFFERED },
    { "Validation of SSL server", TLS_FAULT_WRONG_NAME },
    { "validation failure", TLS_FAULT_WRONG_NAME },
    { "Failed to verify the server", TLS_FAULT_WRONG_NAME },
    { "Hostname verification", TLS_FAULT_WRONG_NAME },
    { "mismatch", TLS_FAULT_WRONG_NAME },
    { "self-signed", TLS_FAULT_UNKNOWN_CA },
    { "self signed", TLS_FAULT_UNKNOWN_CA },
    { "certificate verify failed", TLS_FAULT_UNKNOWN_CA },
    { "issuer certificate", TLS_FAULT_UNKNOWN_CA },
};

/* The libraries' own errors have these numbers. After one, the connection's state is anybody's guess. */
static bool mydb_is_client_error(unsigned number) {
    return number < 1000 || number / 1000 == 2 || number / 1000 == 5;
}

static MydbMeaning mydb_meaning_of(unsigned number) {
    for (size_t i = 0; i < COUNT_OF(mydb_meanings); i++)
        if (mydb_meanings[i].number == number)
            return mydb_meanings[i];
    if (mydb_is_client_error(number))
        return (MydbMeaning){ number, ERROR_CONNECTION, UNKNOWN_NOTHING, MYDB_HINT_TRY_AGAIN };
    return (MydbMeaning){ number, ERROR_DATABASE, UNKNOWN_NOTHING, NULL };
}

static TlsFault mydb_tls_fault(MydbError error) {
    for (size_t i = 0; i < COUNT_OF(mydb_tls_phrases); i++)
        if (strstr(error.text, mydb_tls_phrases[i].phrase))
            return mydb_tls_phrases[i].fault;
    return TLS_FAULT_OTHER;
}

static const char *mydb_code_of(Call *call, MydbError error) {
    return error.number ? arena_printf(&call->arena, "%u", error.number) : NULL;
}

/* Connector/C ends "Can't connect to server" with a bare number, which is not even the cause's. Where it means to name
 * a forbidden plugin, it prints a stale buffer that holds the scrambled password. */
static const char *mydb_login_cause(MydbError error) {
#ifdef CR_PLUGIN_NOT_ALLOWED
    if (error.number == CR_PLUGIN_NOT_ALLOWED)
        return "the server asked for a login method that is not allowed";
#endif
    if (error.number == CR_CONNECTION_ERROR || error.number == CR_CONN_HOST_ERROR)
        return "the connection was refused, or the address cannot be reached";
    return error.number ? error.text : "the server did not describe its session";
}

bool mydb_fail_login(Call *call, const Target *target, MydbError error) {
    if (error.number == CR_OUT_OF_MEMORY)
        return call_out_of_memory(call);
    const char *hint = mydb_meaning_of(error.number).hint;
    if (error.number == CR_SSL_CONNECTION_ERROR)
        hint = tls_hint(call, target, mydb_tls_fault(error));
    else if (error.number == MYDB_TLS_DEMANDED)
        hint = tls_hint(call, target, TLS_FAULT_DEMANDED);
    target_fail(call, target, mydb_login_cause(error), hint);
    call->error.code = mydb_code_of(call, error);
    return false;
}

bool mydb_nobody_listened(const Error *error) {
    int64_t number;
    return number_to_integer(str_of(error->code), &number) &&
           (number == CR_CONNECTION_ERROR || number == CR_CONN_HOST_ERROR);
}

/* Takes "… near 'SNIPPET' at line N" apart. */
static bool mydb_parse_syntax_error(const char *message, Str *snippet, int64_t *line) {
    const char *start = strstr(message, " near '"), *end = strrchr(message, '\'');
    if (!start)
        return false;
    start += strlen(" near '");
    Str tail = str_of(end);
    if (end < start || !str_take(&tail, "' at line ") || !number_to_integer(tail, line))
        return false;
    *snippet = (Str){ start, (size_t)(end - start) };
    return true;
}

/* The server trims a statement before it counts lines or quotes. */
static Str mydb_as_parsed(Str sql) {
    sql = str_trim(sql);
    while (sql.len && (sql.ptr[sql.len - 1] == ';' || char_is_space(sql.ptr[sql.len - 1])))
        sql.len--;
    return sql;
}

/* The one place on a line where a snippet starts, or NULL. */
static const char *mydb_find_on_line(Str text, int64_t line, Str snippet) {
    const char *found = NULL;
    for (size_t at = 0; line > 0 && at + snippet.len <= text.len; at++) {
        if (line == 1 && memcmp(text.ptr + at, snippet.ptr, snippet.len) == 0) {
            if (found)
                return NULL;
            found = text.ptr + at;
        }
        line -= text.ptr[at] == '\n';
    }
    return found;
}

/* The character at which a syntax error starts, from 1, or 0 where the message leaves that open. */
static size_t mydb_syntax_position(const char *message, Str sql) {
    Str snippet, text = mydb_as_parsed(sql);
    int64_t line;
    if (!mydb_parse_syntax_error(message, &snippet, &line) || snippet.len > text.len)
        return 0;
    const char *found = text.ptr + text.len - snippet.len;
    if (snippet.len >= MYDB_SNIPPET_BYTES)
        found = mydb_find_on_line(text, line, (Str){ snippet.ptr, snippet.len - strlen("...") });
    else if (memcmp(found, snippet.ptr, snippet.len) != 0)
        found = NULL;
    return found ? utf8_count((Str){ sql.ptr, (size_t)(found - sql.ptr) }) + 1 : 0;
}

/* As in "Table 'shop.usrs' doesn't exist". A name may hold a quote itself. */
static const char *mydb_quoted_name(Arena *arena, const char *message) {
    const char *start = strchr(message, '\''), *end = start ? strchr(start + 1, '\'') : NULL;
    while (end && end[1] && end[1] != ' ')
        end = strchr(end + 1, '\'');
    return end ? arena_string(arena, (Str){ start + 1, (size_t)(end - start - 1) }) : NULL;
}

bool mydb_fail(Call *call, MydbConn *conn, MydbError error, Str sql) {
    MydbMeaning meaning = mydb_meaning_of(error.number);
    if (meaning.kind == ERROR_CONNECTION)
        conn->base.is_spent = true;
    if (error.number == CR_OUT_OF_MEMORY)
        return call_out_of_memory(call);
    if (!call_continues(call))
        return false;
    Error failure = { .kind = meaning.kind, .hint = meaning.hint, .code = mydb_code_of(call, error) };
    failure.message = meaning.kind == ERROR_CONNECTION
                          ? arena_printf(&call->arena, "lost the connection to %s: %s",
                                         target_describe(&call->arena, &conn->target), error.text)
                          : arena_string(&call->arena, str_of(error.text));
    if (error.number == MYDB_SYNTAX_ERROR)
        failure.position = mydb_syntax_position(error.text, sql);
    if (meaning.unknown && (failure.unknown_name = mydb_quoted_name(&call->arena, error.text)))
        failure.unknown = meaning.unknown;
    call_fail_with(call, failure);
    return false;
}

#endif

#include "engine/oracle/errors.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "base/text.h"

#include <stdio.h>

typedef struct {
    int32_t codes[8]; /* up to the first zero */
    const char *hint;
} OracleHint;

static const OracleHint oracle_login_hints[] = {
    { { 1017 }, "Check the user and the password, which is case-sensitive. A user exists in one service only." },
    { { 1045 }, "Ask the user to have CREATE SESSION granted to this account." },
    { { 28000, 28001 }, "The account is locked or its password has expired. Ask the user to have it renewed." },
    { { 28009 }, "Use an ordinary account: a read-only transaction does not hold for SYS." },
    { { 12505, 12514 },
      "The listener does not know this name. A service goes after the port, as in :1521/FREEPDB1; a SID is given "
      "with ?sid=NAME." },
    { { 12170, 12262, 12541, 12543, 12545 }, "Check the host and the port, and that the listener is running." },
    { { 28759, 29024 },
      "No trusted authority signed the server's certificate, or the wallet could not be opened. Put the authority's "
      "certificate in an auto-login wallet, and name its folder with wallet_location=FOLDER in the URI." },
    { { 29002, 29003 },
      "The server's certificate is for another host. Connect by a name that it lists; sslmode=no-verify in the URI "
      "leaves this check out." },
};

/* The two ends do not agree on whether to speak TLS, as far as Oracle can tell. */
static const int32_t oracle_hang_ups[] = { 12537, 12547, 12560, 12569, 28860, 28862, 28864, 28865, 29019, 0 };

static const OracleHint oracle_statement_hints[] = {
    { { 1456 }, "A read runs in a read-only transaction, and this statement, or something that it calls, writes." },
    { { ORA_DEFINITION_CHANGED }, "The table was changed a moment ago. Try again." },
    { { 1830, 1843, 1858, 1861 }, "Write a date as 2024-01-31T09:30:00, or give its format to TO_DATE." },
    { { 933, 3047, 3048, 3049 },
      "Oracle has no LIMIT (write FETCH FIRST 10 ROWS ONLY), and no AS before a table's alias." },
    { { 923 }, "Before version 23, every SELECT needs a FROM. Add FROM dual." },
};

/* The session is gone, or unusable, though the client may not know it yet. */
static const int32_t oracle_farewells[] = { 22,   28,   31,   45,   603,   1012,  1041,  1089,  1092, 2396,
                                            3113, 3114, 3135, 3156, 12153, 12537, 12547, 12570, 0 };

static bool oracle_code_in(int32_t code, const int32_t *codes) {
    while (*codes && *codes != code)
        codes++;
    return *codes != 0;
}

static const char *oracle_hint_for(int32_t code, const OracleHint *hints, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (oracle_code_in(code, hints[i].codes))
            return hints[i].hint;
    return NULL;
}

void oracle_read_fault(const OracleConn *conn, int status, OracleFault *fault) {
    bool has_record = status == OCI_ERROR || status == OCI_SUCCESS_WITH_INFO;
    if (has_record && conn->oci.ErrorGet(conn->error, 1, NULL, &fault->code, fault->text, sizeof fault->text,
                                         OCI_HTYPE_ERROR) == OCI_SUCCESS)
        return;
    fault->code = 0;
    snprintf(fault->text, sizeof fault->text, "Oracle's client library gave status %d", status);
}

/* On one line, without the first code, which has a field of its own, or the link that newer clients add. */
static const char *oracle_fault_message(Call *call, const Target *target, const OracleFault *fault) {
    Buffer message = { .arena = &call->arena };
    Str rest = str_of(fault->text);
    str_take(&rest, arena_printf(&call->arena, "ORA-%05d: ", (int)fault->code));
    for (Str line; str_next_field(&rest, '\n', &line);)
        if (line.len && !str_starts_with(line, "Help: http"))
            buffer_printf(&message, "%s%.*s", message.len ? " " : "", STR_ARG(line));
    return target_mask_password(&call->arena, target, buffer_text(&message).ptr);
}

static const char *oracle_fault_code(Call *call, const OracleFault *fault) {
    return fault->code ? arena_printf(&call->arena, "ORA-%05d", (int)fault->code) : NULL;
}

static const char *oracle_login_hint(const Tls *tls, int32_t code) {
    if (!code)
        return "Check that Instant Client is complete, and that ORACLE_HOME and ORA_TZFILE are unset or right.";
    if (!oracle_code_in(code, oracle_hang_ups))
        return oracle_hint_for(code, oracle_login_hints, COUNT_OF(oracle_login_hints));
    return tls->level == TLS_OFF ? "If this port speaks TLS, set sslmode=verify-full in the URI."
                                 : "Oracle speaks TLS on a port of its own, often 2484. Use that or, if the network is "
                                   "trusted, set sslmode=disable in the URI.";
}

bool oracle_fail_login(Call *call, const Target *target, const Tls *tls, const OracleFault *fault) {
    target_fail(call, target, oracle_fault_message(call, target, fault), oracle_login_hint(tls, fault->code));
    call->error.code = oracle_fault_code(call, fault);
    return false;
}

static bool oracle_is_connected(const OracleConn *conn) {
    uint32_t state = 0;
    conn->oci.AttrGet(conn->server, OCI_HTYPE_SERVER, &state, NULL, OCI_ATTR_SERVER_STATUS, conn->error);
    return state == OCI_SERVER_NORMAL;
}

bool oracle_ok(OracleLink *link, int status) {
    if (oci_succeeded(status))
        return true;
    Call *call = link->call;
    OracleConn *conn = link->conn;
    OracleFault fault;
    oracle_read_fault(conn, status, &fault);
    conn->is_lost |= oracle_code_in(fault.code, oracle_farewells) || !oracle_is_connected(conn);
    if (!call_ok(call))
        return false;
    link->last_code = fault.code;
    if (!call_continues(call))
        return false;

    Error error = { .kind = ERROR_DATABASE,
                    .message = oracle_fault_message(call, link->target, &fault),
                    .hint = oracle_hint_for(fault.code, oracle_statement_hints, COUNT_OF(oracle_statement_hints)),
                    .code = oracle_fault_code(call, &fault) };
    if (conn->is_lost) {
        error.kind = ERROR_CONNECTION;
        error.message = arena_printf(&call->arena, "lost the connection to %s: %s",
                                     target_describe(&call->arena, link->target), error.message);
        error.hint = "The server rolls back what was not committed. Try again.";
    }
    return call_fail_with(call, error);
}

#endif

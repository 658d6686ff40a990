#include "engine/mysql/inspect.h"

#ifndef AGENTDB_OMIT_MYSQL

#ifdef MYDB_HAS_CONNECTOR_C

#include "base/text.h"
#include "net/peer.h"

#include <sys/socket.h>
#include <unistd.h>

enum { MYDB_HEADER_BYTES = 4, MYDB_MAX_GREETING = 1024, MYDB_ERROR_PACKET = 0xff };

bool mydb_must_inspect(const Target *target, const Tls *tls) {
    return tls->level == TLS_AUTHORITY || (tls->level == TLS_VERIFIED && target->ssh);
}

/* Reads the server's greeting, and answers with the packet that asks for TLS. */
static bool mydb_ask_for_tls(Call *call, int fd, const Target *target) {
    enum { FLAGS = CLIENT_PROTOCOL_41 | CLIENT_SSL | CLIENT_SECURE_CONNECTION, UTF8MB4 = 45, BEFORE_FLAGS = 14 };
    static const unsigned char request[MYDB_HEADER_BYTES + 32] = { 32, 0, 0, 1, FLAGS & 0xff, FLAGS >> 8, 0, 0,
                                                                   0,  0, 0, 1, UTF8MB4 };
    unsigned char header[MYDB_HEADER_BYTES] = { 0 }, greeting[MYDB_MAX_GREETING + BEFORE_FLAGS + 3] = { 0 };
    bool has_header = recv(fd, header, sizeof header, MSG_WAITALL) == sizeof header;
    ssize_t size = header[0] | header[1] << 8 | header[2] << 16;
    if (!has_header || size > MYDB_MAX_GREETING || recv(fd, greeting, (size_t)size, MSG_WAITALL) != size)
        return call_fail(call, ERROR_CONNECTION, "Check the host and port.", "the server sent no greeting");
    if (greeting[0] == MYDB_ERROR_PACKET)
        return call_fail(call, ERROR_CONNECTION, NULL, "%s", (const char *)greeting + 3);
    /* After the protocol's number and the version come a NUL, the connection's id, eight random bytes and a filler. */
    const unsigned char *flags = greeting + strlen((const char *)greeting) + BEFORE_FLAGS;
    return ((flags[0] | flags[1] << 8) & CLIENT_SSL &&
            send(fd, request, sizeof request, MSG_NOSIGNAL) == sizeof request) ||
           call_fail(call, ERROR_CONNECTION, tls_hint(call, target, TLS_FAULT_NOT_OFFERED),
                     "the server does not offer TLS");
}

bool mydb_inspect(Call *call, MydbConn *conn, const Host *way, unsigned seconds) {
    int fd = peer_connect(way, seconds);
    if (fd < 0)
        return call_fail(call, ERROR_CONNECTION, "Check the host and port, and that the server is running.",
                         "the connection was refused, or the address cannot be reached");
    const char *fingerprint =
        mydb_ask_for_tls(call, fd, &conn->target) ? peer_fingerprint(call, fd, &conn->target, &conn->tls) : NULL;
    close(fd);
    return fingerprint &&
           (!mysql_options(conn->mysql, MARIADB_OPT_TLS_PEER_FP, fingerprint) || call_out_of_memory(call));
}

#else

/* Oracle's library checks the authority alone by itself, but cannot be told which certificate to expect. */
bool mydb_must_inspect(const Target *target, const Tls *tls) {
    return tls->level == TLS_VERIFIED && target->ssh;
}

bool mydb_inspect(Call *call, MydbConn *conn, const Host *way, unsigned seconds) {
    (void)conn;
    (void)way;
    (void)seconds;
    return call_fail(call, ERROR_CONNECTION,
                     "Set sslmode=verify-ca with sslrootcert=FILE, or use a build with MariaDB's client library.",
                     "Oracle's MySQL library cannot check the server's name through a tunnel");
}

#endif
#endif

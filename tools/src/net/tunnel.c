#include "net/tunnel.h"

#include "base/clock.h"
#include "base/names.h"
#include "connection/child.h"
#include "connection/host.h"
#include "connection/uri.h"
#include "net/keeper.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TUNNEL_LOGIN_MS = 60000, /* for a call without a deadline */
    TUNNEL_GLANCE_MS = 4,
    TUNNEL_MAX_SAID = 16384,
    TUNNEL_POSTGRES_PORT = 5432,
};

/* libpq takes a folder, and looks in it for a socket that is named after the port. */
#define TUNNEL_SOCKET "/.s.PGSQL.5432"

struct Tunnel {
    Arena arena;
    Keeper keeper;
    Host entrance;
    const char *folder, *socket;
    const char *sign; /* a second socket, which ssh opens last: once it is there, the first one listens */
    Buffer said;      /* by ssh */
};

/* ---- What ssh says */

static const struct {
    const char *words, *cause, *hint;
} tunnel_faults[] = {
    { KEEPER_NOT_STARTED, "ssh could not be started", "Install OpenSSH's client, and put ssh in agentdb's PATH." },
    { "IDENTIFICATION HAS CHANGED", "the host key of the ssh server has changed",
      "Ask the user to find out why before anything else. \"ssh-keygen -R HOST\" forgets the old key." },
    { "Host key verification failed", "the host key of the ssh server is not known",
      "Ask the user to log in there once with ssh, in a terminal, and to check the key." },
    { "Permission denied (", NULL,
      "ssh runs without prompts here, so it needs a key that is in ssh-agent (ssh-add) or has no passphrase. An MCP "
      "client may have to be told to pass SSH_AUTH_SOCK on." },
    { "Too many authentication", NULL, "Name the key for this host in ~/.ssh/config, with IdentitiesOnly yes." },
    { "administratively prohibited", "the ssh server does not allow forwarding to that address",
      "Its owner can allow it with AllowTcpForwarding and PermitOpen." },
    { "open failed", NULL,
      "Check the database's host and port as the ssh server sees them: there, localhost is that machine." },
};

/* Takes what ssh has said by now. False once it has ended. */
static bool tunnel_listen(Tunnel *tunnel) {
    char piece[1024];
    ssize_t got;
    while ((got = read(tunnel->keeper.complaints, piece, sizeof piece)) > 0 && tunnel->said.len < TUNNEL_MAX_SAID)
        buffer_add(&tunnel->said, (Str){ piece, (size_t)got });
    return got != 0;
}

/* The last line that holds the words. It may be the server's banner, so it is made plain. */
static const char *tunnel_line_with(Arena *arena, Str said, const char *words) {
    Str found = STR("it ended without a word");
    for (Str line; str_next_field(&said, '\n', &line);)
        if (str_trim(line).len && str_contains(line, words))
            found = str_trim(line);
    Buffer plain = { .arena = arena };
    str_take(&found, "ssh: ");
    buffer_add_string(&plain, "ssh: ");
    for (size_t i = 0; i < found.len; i++)
        buffer_add_char(&plain, (char)(found.ptr[i] >= ' ' && found.ptr[i] <= '~' ? found.ptr[i] : '?'));
    return buffer_text(&plain).ptr;
}

static void tunnel_fail(Call *call, Tunnel *tunnel, const Target *target) {
    Str said = buffer_text(&tunnel->said);
    size_t i = 0;
    while (i < COUNT_OF(tunnel_faults) && !str_contains(said, tunnel_faults[i].words))
        i++;
    if (i == COUNT_OF(tunnel_faults))
        target_fail(call, target, tunnel_line_with(&call->arena, said, ""),
                    "Check the ssh setting. Logging in there with ssh must work without a prompt.");
    else
        target_fail(call, target,
                    tunnel_faults[i].cause ? tunnel_faults[i].cause
                                           : tunnel_line_with(&call->arena, said, tunnel_faults[i].words),
                    tunnel_faults[i].hint);
}

void tunnel_explain_failure(Call *call, Tunnel *tunnel, const Target *target) {
    tunnel_listen(tunnel);
    if (call->error.kind != ERROR_CONNECTION || !str_contains(buffer_text(&tunnel->said), "open failed"))
        return;
    call->error = (Error){ .kind = ERROR_NONE };
    tunnel_fail(call, tunnel, target);
}

/* ---- Starting it */

/* Oracle's client knows no sockets, and libpq speaks no TLS over one. */
static bool tunnel_needs_port(const Target *target, const Tls *tls) {
    return target->engine == ENGINE_ORACLE || (target->engine == ENGINE_POSTGRES && tls->level != TLS_OFF);
}

/* 0 if none can be had. Should another program take it first, ssh ends. */
static int tunnel_free_port(void) {
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    bool is_bound = fd >= 0 && bind(fd, (struct sockaddr *)&address, size) == 0 &&
                    getsockname(fd, (struct sockaddr *)&address, &size) == 0;
    close(fd);
    return is_bound ? ntohs(address.sin_port) : 0;
}

/* The server's address, as -L takes it. */
static const char *tunnel_far_end(Arena *arena, const Target *target) {
    const Host *host = target->hosts;
    if (!host_is_socket(host))
        return arena_printf(arena, "[%s]:%d", host->name, host->port);
    return target->engine == ENGINE_POSTGRES ? arena_printf(arena, "%s/.s.PGSQL.%d", host->name, host->port)
                                             : host->name;
}

static void tunnel_add_pair(Arena *arena, Names *arguments, const char *flag, const char *value) {
    names_add(arena, arguments, flag);
    names_add(arena, arguments, value);
}

/* [user@]host[:port]. Each part follows a flag or "--", so none can be taken for an option. */
static bool tunnel_add_destination(Arena *arena, Names *arguments, Str address) {
    Str host, port = STR("");
    const char *at_sign = strrchr(address.ptr, '@');
    if (at_sign) {
        tunnel_add_pair(arena, arguments, "-l",
                        arena_string(arena, (Str){ address.ptr, (size_t)(at_sign - address.ptr) }));
        address = str_of(at_sign + 1);
    }
    if (str_take(&address, "[")) {
        str_cut(address, ']', &host, &port);
        str_take(&port, ":");
    } else {
        str_cut(address, ':', &host, &port);
    }
    if (port.len)
        tunnel_add_pair(arena, arguments, "-p", port.ptr);
    tunnel_add_pair(arena, arguments, "--", arena_string(arena, host));
    return host_name_is_valid(host) && *host.ptr != '-' && (!port.len || uri_port(port));
}

/* A jump host's ssh does not inherit BatchMode. It has no terminal to ask on, and this keeps it from opening a window.
 */
static Names tunnel_environment(Arena *arena) {
    Names environment = { 0 };
    names_add(arena, &environment, "SSH_ASKPASS_REQUIRE=never");
    for (char **variable = CHILD_ENVIRONMENT; variable && *variable; variable++)
        if (!str_starts_with(str_of(*variable), "SSH_ASKPASS"))
            names_add(arena, &environment, *variable);
    names_add(arena, &environment, NULL);
    return environment;
}

static bool tunnel_start(Call *call, Tunnel *tunnel, const Target *target) {
    /* A shared master connection would keep the forwarding after we have gone. */
    static const char *const command[] = {
        "ssh", "-N", "-a", "-x", "-oBatchMode=yes", "-oControlPath=none", "-oLogLevel=INFO", "-oServerAliveInterval=30"
    };
    Arena *arena = &call->arena;
    Names arguments = { 0 }, environment = tunnel_environment(arena);
    bool has_port = !host_is_socket(&tunnel->entrance);
    const char *near_end = has_port ? arena_printf(arena, "127.0.0.1:%d", tunnel->entrance.port) : tunnel->socket;
    const char *far_end = tunnel_far_end(arena, target);
    for (size_t i = 0; i < COUNT_OF(command); i++)
        names_add(arena, &arguments, command[i]);
    /* Only a port can be taken by another. A forwarding in the user's own configuration may well be in use already. */
    tunnel_add_pair(arena, &arguments, "-o", has_port ? "ExitOnForwardFailure=yes" : "ExitOnForwardFailure=no");
    tunnel_add_pair(arena, &arguments, "-L", arena_printf(arena, "%s:%s", near_end, far_end));
    tunnel_add_pair(arena, &arguments, "-L", arena_printf(arena, "%s:%s", tunnel->sign, far_end));
    if (!tunnel_add_destination(arena, &arguments, str_of(target->ssh)))
        return target_fail(call, target, "the ssh setting is malformed", "Write it as [USER@]HOST[:PORT].");
    names_add(arena, &arguments, NULL);
    const char *const litter[] = { tunnel->socket, tunnel->sign, tunnel->folder, NULL };
    return call_ok(call) &&
           (keeper_start(&tunnel->keeper, &(KeeperPlan){ arguments.items, environment.items, litter }) ||
            call_fail(call, ERROR_INTERNAL, NULL, "could not start ssh: %s", error_system_text(arena, errno)));
}

static bool tunnel_await_login(Call *call, Tunnel *tunnel, const Target *target) {
    int64_t deadline = call->deadline ? call->deadline : clock_steady_ms() + TUNNEL_LOGIN_MS;
    while (tunnel_listen(tunnel)) {
        if (access(tunnel->sign, F_OK) == 0)
            return true;
        if (clock_steady_ms() >= deadline) {
            target_fail(call, target, "timed out before ssh had logged in",
                        "Check the ssh setting, and that the machine can be reached from here.");
            call->error.kind = ERROR_TIMEOUT;
            return false;
        }
        if (call_must_stop(call) && call_time_left(call) != 0)
            return call_continues(call);
        call_poll(call, tunnel->keeper.complaints, POLLIN, TUNNEL_GLANCE_MS);
    }
    tunnel_fail(call, tunnel, target);
    return false;
}

/* Under /tmp, since a socket's path must be short. The folder is this user's alone. */
static bool tunnel_plan(Call *call, Tunnel *tunnel, const Target *target, const Tls *tls) {
    char folder[] = "/tmp/agentdb-ssh-XXXXXX";
    int port = tunnel_needs_port(target, tls) ? tunnel_free_port() : -1;
    if (!port || !mkdtemp(folder)) {
        call_fail(call, ERROR_INTERNAL, NULL, "could not prepare a tunnel: %s", error_system_text(&call->arena, errno));
        return false;
    }
    tunnel->folder = arena_string(&tunnel->arena, str_of(folder));
    tunnel->socket = arena_printf(&tunnel->arena, "%s" TUNNEL_SOCKET, folder);
    tunnel->sign = arena_printf(&tunnel->arena, "%s/ready", folder);
    tunnel->entrance = port > 0                            ? (Host){ "127.0.0.1", port }
                       : target->engine == ENGINE_POSTGRES ? (Host){ tunnel->folder, TUNNEL_POSTGRES_PORT }
                                                           : (Host){ tunnel->socket, 0 };
    call->arena.exhausted |= tunnel->arena.exhausted;
    if (tunnel_start(call, tunnel, target))
        return true;
    rmdir(folder);
    return false;
}

Tunnel *tunnel_open(Call *call, const Target *target, const Tls *tls) {
    if (target->host_count != 1 || target->is_srv) {
        target_fail(call, target, "a tunnel leads to one host",
                    "Name one server of the set, as in: agentdb set NAME host=HOST port=PORT");
        return NULL;
    }
    Tunnel *tunnel = calloc(1, sizeof *tunnel);
    if (!tunnel) {
        call_out_of_memory(call);
        return NULL;
    }
    tunnel->said.arena = &tunnel->arena;
    if (tunnel_plan(call, tunnel, target, tls) && tunnel_await_login(call, tunnel, target))
        return tunnel;
    tunnel_close(tunnel);
    return NULL;
}

Host tunnel_entrance(Arena *arena, const Tunnel *tunnel) {
    return (Host){ arena_string(arena, str_of(tunnel->entrance.name)), tunnel->entrance.port };
}

void tunnel_close(Tunnel *tunnel) {
    if (!tunnel)
        return;
    if (tunnel->keeper.pid > 0)
        keeper_stop(&tunnel->keeper);
    arena_free(&tunnel->arena);
    free(tunnel);
}

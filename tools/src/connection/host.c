#include "connection/host.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HOST_MAX_NAME = 255 };

/* An address in any spelling that a resolver accepts (127.1, 0x7f000001), with IPv4 mapped into IPv6. */
static bool host_parse_address(Str name, struct in6_addr *address) {
    char text[HOST_MAX_NAME + 1] = "";
    Str zone;
    str_cut(name, '%', &name, &zone);
    if (name.len > HOST_MAX_NAME)
        return false;
    memcpy(text, name.ptr, name.len);
    struct in_addr four;
    if (!inet_aton(text, &four))
        return inet_pton(AF_INET6, text, address) == 1;
    *address = (struct in6_addr){ .s6_addr = { [10] = 0xff, [11] = 0xff } };
    memcpy(address->s6_addr + 12, &four, sizeof four);
    return true;
}

bool host_name_is_valid(Str name) {
    bool is_socket = str_starts_with(name, "/"), is_ipv6 = !is_socket && str_contains(name, ":");
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        bool is_plain = char_is_word(c, ".-_");
        if (is_socket ? c == ',' || (unsigned char)c < ' ' : !is_plain && !(is_ipv6 && (c == ':' || c == '%')))
            return false;
    }
    struct in6_addr address;
    return name.len && name.len <= HOST_MAX_NAME && (!is_ipv6 || host_parse_address(name, &address));
}

bool host_is_address(const char *name) {
    struct in6_addr room;
    return inet_pton(AF_INET, name, &room) == 1 || inet_pton(AF_INET6, name, &room) == 1;
}

bool host_is_loopback(const Host *host) {
    Str name = str_of(host->name);
    return str_is_nocase(name, "localhost") || str_is(name, "127.0.0.1") || str_is(name, "::1");
}

const char *host_address(const Host *host) {
    return str_is_nocase(str_of(host->name), "localhost") ? "127.0.0.1" : host->name;
}

const char *host_usual_socket(Arena *arena, EngineId engine, int port) {
    static const char *const folders[] = { "/var/run/postgresql", "/tmp" };
    for (size_t i = 0; engine == ENGINE_POSTGRES && i < COUNT_OF(folders); i++)
        if (access(arena_printf(arena, "%s/.s.PGSQL.%d", folders[i], port), F_OK) == 0)
            return folders[i];
    return NULL;
}

void host_add_text(Buffer *out, const Host *host) {
    const char *name = host->name ? host->name : "?";
    buffer_printf(out, !host_is_socket(host) && strchr(name, ':') ? "[%s]" : "%s", name);
    if (host->port && !host_is_socket(host))
        buffer_printf(out, ":%d", host->port);
}

bool hosts_are_local(const Target *target) {
    for (size_t i = 0; i < target->host_count; i++)
        if (!host_is_loopback(&target->hosts[i]) && !host_is_socket(&target->hosts[i]))
            return false;
    return !target->is_srv;
}

/* Without the dot that may end a full name. */
static Str host_bare_name(const Host *host) {
    Str name = str_of(host->name);
    name.len -= str_ends_with(name, ".");
    return name;
}

static bool host_is_within(Str name, Str domain) {
    return name.len > domain.len && name.ptr[name.len - domain.len - 1] == '.' &&
           str_equal_nocase(str_skip(name, name.len - domain.len), domain);
}

static bool host_is_this_machine(const Host *host) {
    static const char *const names[] = { "localhost",     "localhost.localdomain", "localhost4",          "localhost6",
                                         "ip6-localhost", "ip6-loopback",          "host.docker.internal" };
    if (host_is_socket(host))
        return true;
    Str name = host_bare_name(host);
    struct in6_addr address;
    if (host_parse_address(name, &address))
        return IN6_IS_ADDR_V4MAPPED(&address) ? address.s6_addr[12] == 127 || address.s6_addr[12] == 0
                                              : IN6_IS_ADDR_LOOPBACK(&address) || IN6_IS_ADDR_UNSPECIFIED(&address);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is_nocase(name, names[i]))
            return true;
    char own[HOST_MAX_NAME + 1] = "";
    return host_is_within(name, STR("localhost")) || (gethostname(own, HOST_MAX_NAME) == 0 && str_is_nocase(name, own));
}

static bool host_is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
                                 first.st_ino == second.st_ino);
}

static bool host_is_same_server(EngineId engine, const Host *a, const Host *b) {
    /* Only PostgreSQL's sockets tell their server's port. Any other may belong to any server on this machine. */
    if (engine != ENGINE_POSTGRES && (host_is_socket(a) || host_is_socket(b)))
        return host_is_socket(a) && host_is_socket(b) ? host_is_same_file(a->name, b->name)
                                                      : host_is_this_machine(a) && host_is_this_machine(b);
    if (a->port != b->port)
        return false;
    struct in6_addr first, second;
    return str_equal_nocase(host_bare_name(a), host_bare_name(b)) ||
           (host_is_this_machine(a) && host_is_this_machine(b)) ||
           (host_parse_address(host_bare_name(a), &first) && host_parse_address(host_bare_name(b), &second) &&
            IN6_ARE_ADDR_EQUAL(&first, &second));
}

/* The servers behind a mongodb+srv name all lie in that name's parent domain. */
static bool host_may_be_member(const Host *host, const Host *service) {
    Str label, domain;
    return str_cut(host_bare_name(service), '.', &label, &domain) && host_is_within(host_bare_name(host), domain);
}

bool hosts_overlap(const Target *a, const Target *b) {
    if (a->engine != b->engine)
        return false;
    if (engine_in(a->engine, ON_FILES))
        return a->database && b->database && a->database[0] == '/' && host_is_same_file(a->database, b->database);
    for (size_t i = 0; i < a->host_count; i++)
        for (size_t j = 0; j < b->host_count; j++) {
            const Host *first = &a->hosts[i], *second = &b->hosts[j];
            if (first->name && second->name &&
                (a->is_srv == b->is_srv ? host_is_same_server(a->engine, first, second)
                 : a->is_srv            ? host_may_be_member(second, first)
                                        : host_may_be_member(first, second)))
                return true;
        }
    return false;
}

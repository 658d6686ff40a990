/* Linked into the static build alone. Even when linked statically, glibc and OpenSSL load whichever shared objects the
 * host's configuration names, and those crash a program that was built against another glibc. */
#define _GNU_SOURCE
#include <netdb.h>
#include <nss.h>
#include <stdbool.h>
#include <stddef.h>
#include <strings.h>
#include <unistd.h>

/* libpq's own would start OpenSSL for a login that needs no TLS. With this defined, the linker leaves that one out. */
bool pg_strong_random(void *bytes, size_t len) {
    return getentropy(bytes, len) == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */

/* "files" and "dns" are part of glibc itself since 2.34. */
__attribute__((constructor)) static void glibc_use_built_in_look_ups(void) {
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
    __nss_configure_lookup("services", "files");
}

void *__wrap_dlopen(const char *path, int flags) {
    (void)path;
    (void)flags;
    return NULL;
}

/* The host's openssl.cnf is written for the host's OpenSSL: one provider that cannot load would leave no cipher. */
int __wrap_CONF_modules_load_file_ex(void *library, const char *file, const char *application, unsigned long flags) {
    (void)library;
    (void)file;
    (void)application;
    (void)flags;
    return 1;
}

int __real_getaddrinfo(const char *name, const char *service, const struct addrinfo *wanted, struct addrinfo **found);

/* An empty container has no hosts file. No name at all means the loopback addresses, and asks no name server. */
int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *wanted, struct addrinfo **found) {
    if (!name || strcasecmp(name, "localhost") != 0)
        return __real_getaddrinfo(name, service, wanted, found);
    struct addrinfo loopback = wanted ? *wanted : (struct addrinfo){ 0 };
    loopback.ai_flags &= ~(AI_PASSIVE | AI_CANONNAME);
    return __real_getaddrinfo(NULL, service ? service : "0", &loopback, found);
}

/* NOLINTEND(bugprone-reserved-identifier) */

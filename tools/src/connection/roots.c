#include "connection/roots.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* "REGION BASE64" for each root, sorted; tools/refresh-rds-roots writes them. */
static const char *const roots_of_rds[] = {
    /* embed lines: connection/rds_roots.txt */
    NULL,
};

static const char *const roots_of_systems[] = {
    "/etc/ssl/certs/ca-certificates.crt", /* Debian, Alpine, Arch */
    "/etc/pki/tls/certs/ca-bundle.crt",   /* Fedora, Amazon Linux */
    "/etc/ssl/ca-bundle.pem",             /* SUSE */
    "/etc/ssl/cert.pem",                  /* macOS, the BSDs */
};

/* name.id.REGION.rds.amazonaws.com. RDS Proxy, whose id starts with "proxy-", has certificates from public roots. */
static Str roots_rds_region(Arena *arena, const char *host) {
    Str name = str_of(str_lower(arena, str_of(host))), region = STR("");
    name.len -= str_ends_with(name, ".");
    if (str_ends_with(name, ".rds.amazonaws.com") && !str_contains(name, ".proxy-")) {
        name.len -= strlen(".rds.amazonaws.com");
        while (str_next_field(&name, '.', &region) && name.len) {
        }
    }
    return region;
}

static bool roots_is_of_region(const char *root, Str region) {
    return root && strncmp(root, region.ptr, region.len) == 0 && root[region.len] == ' ';
}

/* A nameless file with the roots of one region, which starts at first; or -1. */
static int roots_open_region(Arena *arena, const char *const *first, Str region) {
    Buffer pem = { .arena = arena };
    for (; roots_is_of_region(*first, region); first++) {
        Str base64 = str_trim(str_skip(str_of(*first), region.len));
        buffer_add(&pem, STR("-----BEGIN CERTIFICATE-----\n"));
        for (size_t at = 0; at < base64.len; at += 64)
            buffer_printf(&pem, "%.*s\n", (int)(base64.len - at < 64 ? base64.len - at : 64), base64.ptr + at);
        buffer_add(&pem, STR("-----END CERTIFICATE-----\n"));
    }
#ifdef __linux__
    int fd = memfd_create("rds-roots", MFD_CLOEXEC);
#else
    char path[] = "/tmp/agentdb-roots-XXXXXX";
    int fd = mkostemp(path, O_CLOEXEC);
#endif
    if (fd < 0 || (file_write_all(fd, buffer_text(&pem)) && !arena->exhausted))
        return fd;
    close(fd);
    return -1;
}

static const char *roots_path_of(Arena *arena, int fd) {
#ifdef __linux__
    return arena_printf(arena, "/proc/self/fd/%d", fd);
#else
    char path[PATH_MAX] = ""; /* /dev/fd would share one offset between readers */
    (void)fcntl(fd, F_GETPATH, path);
    return arena_string(arena, str_of(path));
#endif
}

/* Client libraries take roots only as a file, and may open it at any time. So a region's file is made once and
 * belongs to the process. */
static bool roots_find_region(Call *call, const Target *target, size_t first, Str region, const char **path) {
    static atomic_int opened[COUNT_OF(roots_of_rds)]; /* by the region's first root: the descriptor plus one */
    if (!atomic_load(&opened[first])) {
        int fd = roots_open_region(&call->arena, &roots_of_rds[first], region), none = 0;
        if (fd < 0)
            return target_fail(call, target, "the Amazon RDS roots could not be prepared",
                               "Name a copy of them with sslrootcert=FILE.");
        if (!atomic_compare_exchange_strong(&opened[first], &none, fd + 1))
            close(fd);
    }
    *path = roots_path_of(&call->arena, atomic_load(&opened[first]) - 1);
    return call_ok(call);
}

/* A FIFO would stall the client library past any deadline. */
static bool roots_are_readable(const char *path) {
    struct stat status;
    errno = EINVAL;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, R_OK) == 0;
}

bool roots_find(Call *call, const Target *target, const char **path) {
    *path = target->sslrootcert;
    if (*path)
        return roots_are_readable(*path) ||
               target_fail(call, target,
                           arena_printf(&call->arena, "sslrootcert \"%s\" could not be read: %s", *path,
                                        error_system_text(&call->arena, errno)),
                           "Set sslrootcert to a PEM file with the authority's certificate.");
    Str region = roots_rds_region(&call->arena, target->host_count ? target->hosts->name : NULL);
    for (size_t i = 0; region.len && roots_of_rds[i]; i++)
        if (roots_is_of_region(roots_of_rds[i], region))
            return roots_find_region(call, target, i, region, path);
    *path = getenv("SSL_CERT_FILE"); /* OpenSSL's own way to say where the system's roots are */
    for (size_t i = 0; !*path || !roots_are_readable(*path); i++) {
        if (i == COUNT_OF(roots_of_systems))
            return target_fail(call, target, "this system has no root certificates",
                               "Install the ca-certificates package, or name an authority with sslrootcert=FILE.");
        *path = roots_of_systems[i];
    }
    return call_ok(call);
}

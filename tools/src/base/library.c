#include "base/library.h"

#ifdef AGENTDB_LATE_LIBRARIES

#include <dlfcn.h>

/* Tells GnuTLS not to start as it loads. libpq brings it along only for LDAP, which starts it when needed. */
int _gnutls_global_init_skip(void);
int _gnutls_global_init_skip(void) {
    return 1;
}

bool library_load(Call *call, const char *part) {
    static const struct { const char *part, *file; } libraries[] = { AGENTDB_LATE_LIBRARIES };
    static atomic_bool is_loaded[COUNT_OF(libraries)];
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        if (is_loaded[i] || strcmp(libraries[i].part, part) != 0)
            continue;
        if (!dlopen(libraries[i].file, RTLD_LAZY | RTLD_GLOBAL))
            return call_fail(call, ERROR_CONNECTION, "Ask the user to install that library, or the static build.",
                             "could not load the library for %s: %s", part, dlerror());
        is_loaded[i] = true;
    }
    return true;
}

#else

bool library_load(Call *call, const char *part) {
    (void)call;
    (void)part;
    return true;
}

#endif

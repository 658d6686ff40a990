#include "engine/oracle/oci.h"

#if !defined(AGENTDB_OMIT_ORACLE) && defined(AGENTDB_STATIC)

bool oci_load(Call *call, Oci *oci) {
    (void)oci;
    return call_fail(call, ERROR_VALIDATION,
                     "Use a dynamically linked agentdb, such as the one that \"make\" builds, and install Oracle "
                     "Instant Client.",
                     "cannot use Oracle: a static build cannot load Oracle's client library");
}

#elif !defined(AGENTDB_OMIT_ORACLE)

#include "base/text.h"

#include <dlfcn.h>

/* The first with both call timeouts and TLS without a wallet. */
enum { OCI_OLDEST_CLIENT = 19 };

#ifdef __APPLE__
static const char *const oci_libraries[] = { "libclntsh.dylib", "libclntsh.dylib.23.1", "libclntsh.dylib.19.1" };
static const char oci_install_hint[] =
    "Install Oracle Instant Client 19 or later (Basic or Basic Light), and add its folder to DYLD_LIBRARY_PATH.";
#else
static const char *const oci_libraries[] = { "libclntsh.so", "libclntsh.so.23.1", "libclntsh.so.21.1",
                                             "libclntsh.so.19.1" };
static const char oci_install_hint[] =
    "Install Oracle Instant Client 19 or later (Basic or Basic Light) and libaio, which it needs. Then make its "
    "folder known with ldconfig, or add it to LD_LIBRARY_PATH.";
#endif

#define OCI_FUNCTION(member) \
    { "OCI" #member, offsetof(Oci, member) }
static const struct {
    const char *name;
    size_t offset;
} oci_functions[] = {
    OCI_FUNCTION(ClientVersion),
    OCI_FUNCTION(EnvNlsCreate),
    OCI_FUNCTION(HandleAlloc),
    OCI_FUNCTION(HandleFree),
    OCI_FUNCTION(DescriptorAlloc),
    OCI_FUNCTION(DescriptorFree),
    OCI_FUNCTION(AttrGet),
    OCI_FUNCTION(AttrSet),
    OCI_FUNCTION(ErrorGet),
    OCI_FUNCTION(ServerAttach),
    OCI_FUNCTION(ServerDetach),
    OCI_FUNCTION(SessionBegin),
    OCI_FUNCTION(SessionEnd),
    OCI_FUNCTION(TransCommit),
    OCI_FUNCTION(TransRollback),
    OCI_FUNCTION(Break),
    OCI_FUNCTION(StmtPrepare2),
    OCI_FUNCTION(StmtRelease),
    OCI_FUNCTION(BindByName2),
    OCI_FUNCTION(StmtExecute),
    OCI_FUNCTION(ParamGet),
    OCI_FUNCTION(DefineByPos2),
    OCI_FUNCTION(DefineDynamic),
    OCI_FUNCTION(StmtFetch2),
    OCI_FUNCTION(LobGetLength2),
    OCI_FUNCTION(LobRead2),
    OCI_FUNCTION(LobIsTemporary),
    OCI_FUNCTION(LobFreeTemporary),
    OCI_FUNCTION(DateTimeGetDate),
    OCI_FUNCTION(DateTimeGetTime),
    OCI_FUNCTION(DateTimeGetTimeZoneOffset),
    OCI_FUNCTION(IntervalGetYearMonth),
    OCI_FUNCTION(IntervalGetDaySecond),
};
_Static_assert(COUNT_OF(oci_functions) * sizeof(void *) == sizeof(Oci), "every member has a row");

static void *oci_open_library(Call *call) {
    const char *cause = NULL;
    for (size_t i = 0; i < COUNT_OF(oci_libraries); i++) {
        void *library = dlopen(oci_libraries[i], RTLD_NOW | RTLD_LOCAL);
        if (library)
            return library;
        /* A complaint about some other file means that this one is there, and lacks what it needs. */
        Str complaint = str_of(dlerror());
        if (!cause || !str_contains(complaint, oci_libraries[i]))
            cause = arena_string(&call->arena, complaint);
    }
    call_fail(call, ERROR_CONNECTION, oci_install_hint, "could not load Oracle's client library: %s", cause);
    return NULL;
}

bool oci_load(Call *call, Oci *oci) {
    void *library = oci_open_library(call);
    if (!library)
        return false;
    for (size_t i = 0; i < COUNT_OF(oci_functions); i++) {
        void *function = dlsym(library, oci_functions[i].name);
        if (!function)
            return call_fail(call, ERROR_CONNECTION, oci_install_hint,
                             "cannot use Oracle's client library: it lacks %s", oci_functions[i].name);
        memcpy((char *)oci + oci_functions[i].offset, &function, sizeof function);
    }
    int major, minor, update, patch, port_update;
    oci->ClientVersion(&major, &minor, &update, &patch, &port_update);
    return major >= OCI_OLDEST_CLIENT ||
           call_fail(call, ERROR_CONNECTION, oci_install_hint,
                     "cannot use Oracle's client library: version %d.%d is too old", major, minor);
}

#endif

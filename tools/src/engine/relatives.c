#include "engine/relatives.h"

#include "base/text.h"

Relative relative_of_version(Str version) {
    if (str_contains(version, "TiDB"))
        return RELATIVE_TIDB;
    return str_contains(version, "Vitess") || str_contains(version, "PlanetScale") ? RELATIVE_VITESS : RELATIVE_NONE;
}

const char *relative_describe(Relative relative) {
    static const char *const sentences[] = {
        [RELATIVE_TIDB] =
            "This server is TiDB, which has no read-only transaction over current data. A read is rolled back, but the "
            "server would not refuse a write in it. Use a role that can only read.",
        [RELATIVE_VITESS] =
            "This server is Vitess, which ignores a read-only session. A read runs in a read-only transaction, which "
            "Vitess enforces from release 16 on and which does not stop DDL. Use a role that can only read.",
        [RELATIVE_COCKROACH] = "This server is CockroachDB. A read runs in a read-only transaction, as on PostgreSQL.",
        [RELATIVE_REDSHIFT] =
            "This server is Amazon Redshift. A read runs in a read-only transaction, as on PostgreSQL.",
    };
    return sentences[relative];
}

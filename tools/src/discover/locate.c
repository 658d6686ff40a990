#include "discover/merge.h"

static bool locate_is_named(const Service *service, const char *host) {
    for (size_t i = 0; i < service->name_count; i++)
        if (str_is_nocase(str_of(host), service->names[i]))
            return true;
    return false;
}

static size_t locate_shared_length(const char *a, const char *b) {
    size_t len = 0;
    while (a[len] && a[len] == b[len])
        len++;
    return len;
}

/* Several compose files may have a service of this name: the nearest wins, then the same stage, then one
 * that publishes a port. */
static const Service *locate_service(const Scan *scan, const Mention *mention, const char *host) {
    const Service *best = NULL;
    size_t best_score = 0;
    for (size_t i = 0; mention->folder && i < scan->service_count; i++) {
        const Service *service = &scan->services[i];
        EngineId engine = mention->target.engine;
        if (!locate_is_named(service, host) ||
            (engine != ENGINE_UNKNOWN && service->engine != ENGINE_UNKNOWN && service->engine != engine))
            continue;
        size_t score = locate_shared_length(service->folder->path, mention->folder->path) * 16 +
                       (size_t)(service->folder == mention->folder) * 8 + (size_t)(service->port_count > 0) * 4 +
                       (size_t)(service->stage == mention->stage) * 2 + 1;
        if (best && service->is_junior && !best->is_junior && !mention->is_junior && best->port_count)
            continue;
        /* A developer's settings never lead to a container that is there for tests. */
        if (score > best_score && (service->stage != STAGE_TEST || mention->stage == STAGE_TEST)) {
            best = service;
            best_score = score;
        }
    }
    return best;
}

/* The only engine in a set, or ENGINE_UNKNOWN. */
static EngineId locate_only(unsigned engines) {
    for (EngineId engine = 0; engine < ENGINE_COUNT; engine++)
        if (engines == 1U << engine)
            return engine;
    return ENGINE_UNKNOWN;
}

/* The servers whose client libraries the nearest list of dependencies names. */
static unsigned locate_dependencies(Scan *scan, const Folder *folder) {
    unsigned engines = 0;
    for (; folder && !engines; folder = folder->outer) {
        for (size_t i = 0; i < folder->file_count; i++) {
            Str text, word;
            if (folder->files[i].kind != FILE_MANIFEST || !scan_read(scan, folder->files[i].path, &text))
                continue;
            while (words_next(&text, &word))
                engines |= str_is(word, "wordpress") ? ON_MYSQL : 1U << word_engine(word);
        }
        engines &= ~(unsigned)(ON_SQLITE | ON_REDIS | 1 << ENGINE_UNKNOWN);
    }
    return engines;
}

/* DB_HOST and DB_NAME do not say which engine they are for, but the rest of the project usually does. */
static EngineId locate_engine(Scan *scan, const Mention *mention) {
    const Target *target = &mention->target;
    const Host host = target->host_count ? target->hosts[0] : (Host){ "", 0 };
    const Service *service = locate_service(scan, mention, host.name);
    if (service && service->engine != ENGINE_UNKNOWN)
        return service->engine;
    unsigned same_port = 0, same_database = 0, all = 0;
    for (EngineId engine = 0; engine < ENGINE_COUNT; engine++)
        if (host.port && host.port == engine_default_port(engine))
            return engine;
    if (host.port == 1433)
        return ENGINE_FOREIGN;
    for (size_t i = 0; i < scan->mention_count; i++) {
        const Target *other = &scan->mentions[i].target;
        unsigned engine = 1U << other->engine & ON_ALL & ~(unsigned)(ON_SQLITE | ON_REDIS);
        if (scan->mentions[i].is_junior && !mention->is_junior)
            continue;
        all |= engine;
        same_port |= host.port && other->host_count && other->hosts[0].port == host.port ? engine : 0;
        same_database |= target->database && str_is(str_of(other->database), target->database) ? engine : 0;
    }
    EngineId engine = locate_only(same_port ? same_port : same_database);
    if (engine == ENGINE_UNKNOWN)
        engine = words_engine(str_of(arena_printf(scan->arena, "%s %s", host.name, str_of(target->user).ptr)));
    if (engine == ENGINE_UNKNOWN) {
        unsigned used = locate_dependencies(scan, mention->folder);
        engine = used == 1U << ENGINE_FOREIGN ? ENGINE_FOREIGN : locate_only(used & all ? used & all : used | all);
    }
    return engine == ENGINE_UNKNOWN && str_is(str_of(target->user), "root") ? ENGINE_MYSQL : engine;
}

static void locate_host(const Scan *scan, Mention *mention, Host *host) {
    Target *target = &mention->target;
    if (!host->port && !target->is_srv)
        host->port = engine_default_port(target->engine);
    const Service *service = locate_service(scan, mention, host->name);
    if (service)
        service_publish(service, mention, host);
    if (word_is_in(str_of(host->name), "0.0.0.0 host.docker.internal"))
        host->name = "127.0.0.1";
}

void locate_mentions(Scan *scan) {
    for (size_t i = 0; i < scan->mention_count; i++) {
        Mention *mention = &scan->mentions[i];
        Target *target = &mention->target;
        if (target->engine == ENGINE_UNKNOWN)
            target->engine = locate_engine(scan, mention);
        if (target->engine == ENGINE_UNKNOWN && mention->weight == WEIGHT_CLIENT && target->database)
            scan_notice(scan, mention->source, 0, "a database is configured here, but nothing says for which engine");
        if (target->engine >= ENGINE_COUNT || engine_in(target->engine, ON_FILES))
            continue;
        mention->has_no_host |= !target->host_count;
        if (!target->host_count && (target->hosts = ARENA_NEW(scan->arena, Host)))
            target->hosts[target->host_count++].name = "localhost";
        for (size_t h = 0; h < target->host_count; h++)
            if (mention->weight == WEIGHT_CLIENT || mention->weight == WEIGHT_PARTIAL)
                locate_host(scan, mention, &target->hosts[h]);
    }
}

#include "discover/merge.h"

#include "connection/host.h"
#include "connection/tls.h"
#include "discover/path.h"

#include <stdlib.h>

static bool merge_same_text(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

static bool merge_same_server(const Mention *a, const Mention *b) {
    if (!a->target.host_count || !b->target.host_count || (a->missing | b->missing) & (MISSING_HOST | MISSING_PORT))
        return false;
    const Host *x = a->target.hosts, *y = b->target.hosts;
    return x->port == y->port &&
           (str_is_nocase(str_of(x->name), y->name) || (host_is_loopback(x) && host_is_loopback(y)));
}

static const char *merge_database(const Mention *mention) {
    const Target *target = &mention->target;
    return target->engine == ENGINE_REDIS && !target->database ? "0" : target->database;
}

/* Whether a mention leaves it open where the database is, or names a place that this machine cannot reach. */
static bool merge_is_vague(const Mention *mention) {
    return mention->weight == WEIGHT_PARTIAL || mention->missing & MISSING_HOST ||
           (engine_in(mention->target.engine, ON_FILES) && !mention->target.database);
}

/* Whether later is about the database that kept describes already. */
static bool merge_covers(const Mention *kept, const Mention *later) {
    if (kept->target.engine != later->target.engine)
        return false;
    bool names_none = later->weight == WEIGHT_SERVER || !merge_database(later);
    if (!names_none && !merge_same_text(merge_database(kept), merge_database(later)))
        return false;
    if (engine_in(kept->target.engine, ON_FILES) || merge_is_vague(later))
        return true;
    if (!merge_same_server(kept, later))
        return later->is_unreachable && (!kept->is_unreachable || kept->missing & MISSING_PORT);
    const char *a = kept->target.user, *b = later->target.user;
    return !a || !b || merge_same_text(a, b) || later->weight != WEIGHT_CLIENT;
}

/* A login only ever moves within one server and one stage, but for tests that use the developer's container. */
static void merge_lend_login(Mention *to, const Mention *from) {
    bool is_container = from->weight != WEIGHT_CLIENT && from->weight != WEIGHT_PARTIAL;
    bool may_lend = from->stage == to->stage || (is_container && to->stage == STAGE_TEST && !from->stage);
    if (!may_lend || from->target.engine != to->target.engine || !merge_same_server(to, from))
        return;
    Target *target = &to->target;
    if (!target->user && !str_of(target->password).len && from->target.user && from->weight != WEIGHT_LOGIN &&
        from->is_junior <= to->is_junior &&
        (is_container || merge_same_text(target->database, from->target.database))) {
        target->user = from->target.user;
        target->password = NULL;
        to->missing &= ~(unsigned)MISSING_USER;
        if (!target->option_count) { /* authSource goes with the user */
            target->options = from->target.options;
            target->option_count = from->target.option_count;
        }
    }
    if (!target->password && from->target.password && str_is(str_of(target->user), str_of(from->target.user).ptr)) {
        target->password = from->target.password;
        to->missing &= ~(unsigned)MISSING_PASSWORD;
    }
}

static int merge_rank(const Mention *mention) {
    return mention->is_junior * 1000 + (int)mention->stage * 100 + merge_is_vague(mention) * 40 +
           mention->is_unreachable * 20 + (int)mention->weight * 2 + !merge_database(mention);
}

static int merge_compare(const void *left, const void *right) {
    const Mention *a = *(Mention *const *)left, *b = *(Mention *const *)right;
    int order = merge_rank(a) - merge_rank(b);
    return order ? order : (a > b) - (a < b);
}

static Profile merge_profile(Arena *arena, const Mention *mention) {
    Profile profile = { .source = mention->source, .target = mention->target, .stage = mention->stage };
    Target *target = &profile.target;
    profile.name = mention->name;
    profile.missing = mention->missing;
    profile.findings = (Findings){ .is_junior = mention->is_junior,
                                   .is_unpublished = mention->is_unreachable,
                                   .has_no_host = mention->has_no_host,
                                   .database = mention->implied_database };
    if (engine_in(target->engine, ON_POSTGRES | ON_MYSQL | ON_ORACLE))
        profile.missing |= (target->user ? 0 : MISSING_USER) | (target->password ? 0 : MISSING_PASSWORD);
    else if (!str_of(target->password).len)
        target->password = NULL;
    profile.findings.unwritten = profile.missing & ~mention->missing;
    if (profile.missing & (MISSING_HOST | MISSING_PORT) && target->host_count) {
        Host host = { profile.missing & MISSING_HOST ? NULL : target->hosts->name,
                      profile.missing & MISSING_PORT ? 0 : target->hosts->port };
        target->hosts = ARENA_NEW(arena, Host);
        target->host_count = target->hosts != NULL;
        if (target->hosts)
            *target->hosts = host;
    }
    return profile;
}

/* The folder of the application or package that a mention belongs to. */
static const char *merge_package(Scan *scan, const Mention *mention) {
    const char *path = mention->folder ? scan_application_folder(scan, mention->folder) : "";
    while (word_is_in(path_name(path), "prisma supabase settings docker .docker .devcontainer deploy"))
        path = path_parent(scan->arena, path);
    return path;
}

void merge_mentions(Scan *scan) {
    Mention **order = ARENA_ARRAY(scan->arena, Mention *, scan->mention_count + 1);
    size_t count = 0;
    if (!order)
        return;
    for (size_t i = 0; i < scan->mention_count; i++)
        if (scan->mentions[i].target.engine < ENGINE_COUNT)
            order[count++] = &scan->mentions[i];
    qsort(order, count, sizeof *order, merge_compare);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count && !(order[i]->target.user && order[i]->target.password); j++)
            merge_lend_login(order[i], order[j]);
    Discovery *found = scan->found;
    found->profiles = ARENA_ARRAY(scan->arena, Profile, count + 1);
    for (size_t i = 0; found->profiles && i < count; i++) {
        const Mention *mention = order[i];
        if (mention->weight == WEIGHT_LOGIN)
            continue;
        size_t k = 0;
        while (k < found->count && !merge_covers(order[k], mention))
            k++;
        if (k == found->count) {
            order[k] = order[i];
            found->profiles[found->count++] = merge_profile(scan->arena, mention);
        }
        if (mention->accepts_anyone && merge_same_server(order[k], mention))
            tls_accept_anyone(&found->profiles[k].target);
        if (order[k] == mention || (mention->weight == WEIGHT_CLIENT && mention->stage == order[k]->stage))
            names_add(scan->arena, &found->profiles[k].findings.packages, merge_package(scan, mention));
    }
}

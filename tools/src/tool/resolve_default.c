/* Which connection a call means when it names none. One for production or tests never is. */
#include "tool/resolve_known.h"

#include "discover/path.h"

typedef struct {
    const Known *known;
    Wish wish;
    const char *here; /* the working folder, from the project's root */
} DefaultSearch;

/* How well a connection fits by some measure; 0 for not at all. */
typedef size_t DefaultFit(const DefaultSearch *, const Profile *);

static size_t default_by_database(const DefaultSearch *search, const Profile *profile) {
    return search->wish.database && str_is(str_of(profile->target.database), search->wish.database);
}

static size_t default_by_nothing(const DefaultSearch *search, const Profile *profile) {
    (void)search;
    (void)profile;
    return 1;
}

/* The deepest package around the working folder wins. One below it comes just after the working folder's own. */
static size_t default_by_nearness(const DefaultSearch *search, const Profile *profile) {
    Names packages = profile->findings.packages;
    size_t best = packages.count ? 0 : 2; /* a saved connection belongs to the whole project */
    for (size_t i = 0; i < packages.count; i++) {
        const char *package = packages.items[i];
        size_t fit = path_within(search->here, package)   ? 2 * strlen(package) + 2
                     : path_within(package, search->here) ? 2 * strlen(search->here) + 1
                                                          : 0;
        best = fit > best ? fit : best;
    }
    return best;
}

static size_t default_by_seniority(const DefaultSearch *search, const Profile *profile) {
    (void)search;
    return !profile->findings.is_junior;
}

/* The one that fits better than all the others of these engines, or NULL. */
static const KnownConnection *default_best(const DefaultSearch *search, DefaultFit *fit_of, unsigned engines) {
    const KnownConnection *best = NULL;
    size_t best_fit = 0;
    for (size_t i = 0; i < search->known->count; i++) {
        const Profile *profile = &search->known->connections[i].profile;
        size_t fit = profile->stage == STAGE_DEVELOPMENT && !profile->settings.hidden &&
                             engine_in(profile->target.engine, engines)
                         ? fit_of(search, profile)
                         : 0;
        if (fit >= best_fit)
            best = fit > best_fit ? &search->known->connections[i] : NULL;
        best_fit = fit > best_fit ? fit : best_fit;
    }
    return best;
}

static const KnownConnection *default_find(const DefaultSearch *search, unsigned engines) {
    static const struct {
        DefaultFit *fit;
        unsigned engines;
    } steps[] = {
        { default_by_database, ON_ALL },  { default_by_nothing, ON_ALL },        { default_by_nothing, ON_SQL },
        { default_by_nearness, ON_SQL },  { default_by_nearness, ON_DOCUMENTS }, { default_by_seniority, ON_ALL },
        { default_by_seniority, ON_SQL },
    };
    const KnownConnection *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(steps); i++)
        found = default_best(search, steps[i].fit, steps[i].engines & engines);
    return found;
}

static bool default_has_any(const Known *known, unsigned engines) {
    for (size_t i = 0; i < known->count; i++)
        if (engine_in(known->connections[i].profile.target.engine, engines))
            return true;
    return false;
}

const KnownConnection *known_default(Call *call, const Context *context, const Known *known, Wish wish) {
    if (known->saved.damage) { /* the unread file may hold a connection that fits better */
        saved_fail(call, &known->saved);
        return NULL;
    }
    DefaultSearch search = { known, wish, str_of(known->project.here).ptr };
    const KnownConnection *found = default_find(&search, default_has_any(known, wish.engines) ? wish.engines : ON_ALL);
    if (found)
        return found;
    if (*known_names(&call->arena, known))
        call_fail(call, ERROR_VALIDATION,
                  arena_printf(&call->arena, "Name one with %s. One for production or tests is never chosen for you.",
                               call->speaks_flags ? "-c NAME" : "profile"),
                  "cannot choose a connection among: %s", known_names(&call->arena, known));
    else
        call_fail(call, ERROR_VALIDATION,
                  context->refuses_uris ? "Ask the user to save one with \"agentdb add\"."
                  : call->speaks_flags  ? "Give a URI or a SQLite file with -c, or save one with \"agentdb add\"."
                                        : "Give a URI or a SQLite file as uri, or ask the user to save a connection "
                                          "with \"agentdb add\".",
                  "no connection was named, and none was found in %s",
                  known->project.root ? known->project.root : "the saved connections");
    return NULL;
}

#include "engine/plan/timing.h"

#include "base/number.h"
#include "base/text.h"

enum { TIMING_FAR_OFF = 10, TIMING_LEAST_ROWS = 100 };

void timing_add_step(Arena *arena, PlanTiming *timing, PlanStep step) {
    if (ARENA_PUSH(arena, timing->steps, timing->count))
        timing->steps[timing->count - 1] = step;
}

/* ---- Lines */

/* A literal in a condition can hold any text, so figures are looked for from the end. */
static const char *timing_find_last(const char *text, const char *end, const char *part) {
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, part)) && at < end; at++)
        last = at;
    return last;
}

static double timing_number_after(const char *text, const char *lead) {
    const char *at = text ? strstr(text, lead) : NULL;
    double number;
    at = at ? at + strlen(lead) : "";
    return number_to_double((Str){ at, strspn(at, "0123456789.e+-") }, &number) ? number : -1;
}

void timing_read_lines(Arena *arena, PlanTiming *timing, Names lines) {
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *start = line + strspn(line, " ->");
        const char *actual = timing_find_last(line, line + strlen(line), " (actual time=");
        if (str_starts_with(str_of(line), "Execution Time: "))
            timing->ms = timing_number_after(line, ": ");
        if (!actual)
            continue;
        const char *estimate = timing_find_last(line, actual, "  (");
        bool has_estimate = estimate && (str_starts_with(str_of(estimate), "  (cost=") ||
                                         str_starts_with(str_of(estimate), "  (rows="));
        const char *end = has_estimate ? estimate : actual;
        double loops = timing_number_after(actual, " loops=");
        timing_add_step(
            arena, timing,
            (PlanStep){ .text = arena_string(arena, str_trim((Str){ start, end > start ? (size_t)(end - start) : 0 })),
                        .depth = (size_t)(start - line),
                        .estimated_rows = timing_number_after(has_estimate ? estimate : NULL, "rows="),
                        .rows = timing_number_after(actual, " rows="),
                        .loops = loops,
                        .ms = timing_number_after(actual, "..") * loops });
    }
}

/* ---- Judging */

/* What a step inherits from those that it feeds. */
typedef struct {
    PlanStep *parent;
    double workers;     /* that run it side by side, each of which counts as a loop */
    bool may_end_early; /* so fewer rows than were estimated say nothing */
    bool is_fed_wrongly;
} TimingPlace;

static bool timing_is_far_off(const PlanStep *step, const TimingPlace *place) {
    double estimated = step->estimated_rows > 1 ? step->estimated_rows : 1, rows = step->rows > 1 ? step->rows : 1;
    if (step->estimated_rows < 0)
        return false;
    return (rows >= TIMING_LEAST_ROWS && rows >= TIMING_FAR_OFF * estimated) ||
           (estimated >= TIMING_LEAST_ROWS && estimated >= TIMING_FAR_OFF * rows && !place->may_end_early);
}

static TimingPlace timing_place_below(const PlanStep *step, PlanStep *parent, const TimingPlace *above) {
    static const char *const stoppers[] = { "limit", "semi", "anti", "merge join" };
    TimingPlace place = { parent, above->workers, above->may_end_early, false };
    if (str_starts_with(str_of(parent->text), "Gather") && parent->loops > 0 && step->loops > parent->loops)
        place.workers = step->loops / parent->loops;
    for (size_t i = 0; i < COUNT_OF(stoppers); i++)
        place.may_end_early |= str_contains_nocase(str_of(parent->text), str_of(stoppers[i]));
    return place;
}

/* A wrong estimate spreads to every step that it feeds, so only the first is pointed at. */
void timing_judge(Arena *arena, PlanTiming *timing) {
    PlanStep *steps = timing->steps;
    TimingPlace *places = ARENA_ARRAY(arena, TimingPlace, timing->count + 1);
    for (size_t i = 0; places && i < timing->count; i++) {
        PlanStep *parent = i ? &steps[i - 1] : NULL;
        while (parent && parent->depth >= steps[i].depth)
            parent = places[parent - steps].parent;
        places[i] =
            parent ? timing_place_below(&steps[i], parent, &places[parent - steps]) : (TimingPlace){ .workers = 1 };
        steps[i].own_ms = steps[i].ms / places[i].workers;
        if (parent)
            parent->own_ms -= steps[i].own_ms;
    }
    for (size_t i = places ? timing->count : 0; i-- > 0;) {
        bool is_off = timing_is_far_off(&steps[i], &places[i]);
        steps[i].is_misjudged = is_off && !places[i].is_fed_wrongly;
        if (places[i].parent)
            places[places[i].parent - steps].is_fed_wrongly |= is_off || places[i].is_fed_wrongly;
        if (!timing->costliest || steps[i].own_ms > timing->costliest->own_ms)
            timing->costliest = &steps[i];
    }
    if (timing->count && timing->ms <= 0)
        timing->ms = steps[0].ms;
}

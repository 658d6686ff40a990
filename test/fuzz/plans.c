/* Plans, as the SQL engines read them. The first characters choose the engine and whether it is analyzed. The rest is
 * what the server answers to each question in turn: a form feed ends an answer, a line feed a row, and a tab a cell. */
#include "fuzz.h"

#include "engine/plan/plan.h"
#include "guard/classify.h"

enum { MOST_COLUMNS = 24 };

typedef struct {
    Conn conn;
    Str script;
} Puppet;

static bool puppet_read(Call *call, Conn *conn, Run *run) {
    Column columns[MOST_COLUMNS];
    Value values[MOST_COLUMNS];
    Str answer = STR(""), line;
    for (size_t i = 0; i < MOST_COLUMNS; i++)
        columns[i] = (Column){ STR("cell"), NULL };
    str_next_field(&((Puppet *)conn)->script, '\f', &answer);
    bool wants_more = run->sink->columns(run->sink, columns, MOST_COLUMNS);
    while (wants_more && str_next_field(&answer, '\n', &line)) {
        for (size_t i = 0; i < MOST_COLUMNS; i++) {
            values[i] = (Value){ .kind = VALUE_NULL, .text = STR("") };
            if (str_next_field(&line, '\t', &values[i].text))
                values[i].kind = VALUE_TEXT;
        }
        wants_more = run->sink->row(run->sink, values);
    }
    return call_ok(call);
}

static const Driver *puppet_driver(void) {
    static const Driver driver = { .read = puppet_read };
    return &driver;
}

static void fuzz(Call *call, Str input) {
    static const EngineId engines[] = { ENGINE_POSTGRES, ENGINE_MYSQL, ENGINE_SQLITE };
    Target target = { .engine = engines[fuzz_choice(&input, COUNT_OF(engines))] };
    bool analyzes = fuzz_choice(&input, 2);
    Engine engine = *engine_for(call, target.engine);
    engine.driver = puppet_driver;
    Puppet puppet = { .script = input };
    Session session = { .call = call, .target = &target, .engine = &engine, .conn = &puppet.conn };
    Statement statement = { .engine = target.engine,
                            .text = STR("SELECT * FROM orders o WHERE total > 5 AND state = 1") };
    classify(&call->arena, &statement, NULL);
    QueryPlan plan = { .session = &session, .arena = &call->arena, .statement = &statement, .is_timed = analyzes };
    EXPECT(engine.plan(&plan) || !call_ok(call));
    timing_judge(plan.arena, &plan.timing);
    for (size_t i = 0; i < plan.scan_count; i++)
        EXPECT(plan.scans[i].table);
}

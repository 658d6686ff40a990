/* Each row is a task, which waits for those that free a value it needs or supply a parent it needs. Tasks run in
 * waves. Those that wait for each other run last and as one statement, at whose end the server checks the keys. */
#include "engine/postgres/undo_order.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/undo/sql/rewrite.h"

#include <stdlib.h>

/* The columns at the two ends of a foreign key. */
typedef struct {
    ColumnSet parent, child;
} OrderEnds;

typedef struct OrderWait {
    size_t task;
    const OrderEnds *cascade; /* the key along which the server will have changed the waiting row; or NULL */
    struct OrderWait *next;
} OrderWait;

typedef struct {
    const Layout *layout;
    UndoRow row; /* after is what it holds by now */
    size_t awaited;
    OrderWait *waiters;
} OrderTask;

typedef struct {
    Logbook *logbook;
    OrderTask *tasks; /* table by table */
    size_t count;
    size_t *firsts; /* each layout's first task */
} Order;

/* ---- Who waits for whom */

static void pg_order_add_wait(Order *order, size_t first, size_t second, const OrderEnds *cascade) {
    OrderWait *wait = first == second ? NULL : ARENA_NEW(order->logbook->arena, OrderWait);
    if (!wait)
        return;
    *wait = (OrderWait){ second, cascade, order->tasks[first].waiters };
    order->tasks[first].waiters = wait;
    order->tasks[second].awaited++;
}

/* The task by which each value of some columns is given up, and the one by which it is taken. */
typedef struct {
    NameMap freed, taken;
} OrderValues;

static OrderValues pg_order_values(const Order *order, size_t table, ColumnSet columns) {
    Arena *arena = order->logbook->arena;
    OrderValues values = { { .arena = arena }, { .arena = arena } };
    for (size_t i = order->firsts[table]; columns.count && i < order->firsts[table + 1]; i++) {
        Str now = layout_part(arena, order->tasks[i].row.after, columns);
        Str then = layout_part(arena, order->tasks[i].row.before, columns);
        if (now.ptr && then.ptr && str_equal(now, then))
            continue;
        if (now.ptr)
            name_map_put(&values.freed, now, i);
        if (then.ptr)
            name_map_put(&values.taken, then, i);
    }
    return values;
}

static const NameEntry *pg_order_find(const Order *order, const NameMap *values, Str image, ColumnSet columns) {
    Str value = values->count && columns.count ? layout_part(order->logbook->arena, image, columns) : (Str){ 0 };
    return value.ptr ? name_map_get(values, value) : NULL;
}

static void pg_order_heed_key(Order *order, size_t table, const ChangeKey *key) {
    ColumnSet columns = layout_columns(order->logbook->layouts[table], key->columns);
    OrderValues values = pg_order_values(order, table, columns);
    for (size_t i = order->firsts[table]; i < order->firsts[table + 1]; i++) {
        const NameEntry *holder = pg_order_find(order, &values.freed, order->tasks[i].row.before, columns);
        if (holder)
            pg_order_add_wait(order, holder->value, i, NULL);
    }
}

static void pg_order_heed_link(Order *order, size_t parent, size_t child, const ChangeLink *link) {
    Layout **layouts = order->logbook->layouts;
    OrderEnds *ends = ARENA_NEW(order->logbook->arena, OrderEnds);
    if (!ends)
        return;
    *ends = (OrderEnds){ layout_columns(layouts[parent], link->parent_columns),
                         layout_columns(layouts[child], link->child_columns) };
    OrderValues values = pg_order_values(order, parent, ends->parent);
    for (size_t i = order->firsts[child]; i < order->firsts[child + 1]; i++) {
        UndoRow row = order->tasks[i].row;
        const NameEntry *wanted = pg_order_find(order, &values.taken, row.before, ends->child);
        const NameEntry *present = pg_order_find(order, &values.freed, row.after, ends->child);
        if (wanted)
            pg_order_add_wait(order, wanted->value, i, NULL);
        if (present && link->on_update == LINK_CASCADES && row.before.ptr &&
            order->tasks[present->value].row.before.ptr)
            pg_order_add_wait(order, present->value, i, ends);
        else if (present)
            pg_order_add_wait(order, i, present->value, NULL);
    }
}

static bool pg_order_list_tasks(Order *order) {
    Logbook *logbook = order->logbook;
    order->firsts = ARENA_ARRAY(logbook->arena, size_t, logbook->layout_count + 1);
    for (size_t t = 0; order->firsts && t < logbook->layout_count; t++) {
        const UndoTable *images = &logbook->layouts[t]->images;
        for (size_t i = 0; i < images->row_count && ARENA_PUSH(logbook->arena, order->tasks, order->count); i++)
            order->tasks[order->count - 1] = (OrderTask){ .layout = logbook->layouts[t], .row = images->rows[i] };
        order->firsts[t + 1] = order->count;
    }
    return call_ok(logbook->session->call);
}

/* A partition's copy of a key is listed only among its own references. */
static void pg_order_heed_links(Order *order, size_t parent, size_t child) {
    const ChangeTable *above = order->logbook->layouts[parent]->table, *below = order->logbook->layouts[child]->table;
    bool is_listed = false;
    for (size_t i = 0; i < above->referrer_count; i++)
        if (above->referrers[i].child == below) {
            pg_order_heed_link(order, parent, child, &above->referrers[i]);
            is_listed = true;
        }
    for (size_t i = 0; !is_listed && i < below->reference_count; i++)
        if (below->references[i].parent == above)
            pg_order_heed_link(order, parent, child, &below->references[i]);
}

static bool pg_order_plan(Order *order) {
    Logbook *logbook = order->logbook;
    if (!pg_order_list_tasks(order))
        return false;
    for (size_t t = 0; t < logbook->layout_count; t++) {
        const ChangeTable *table = logbook->layouts[t]->table;
        for (size_t i = 0; i < table->key_count; i++)
            pg_order_heed_key(order, t, &table->keys[i]);
        for (size_t child = 0; child < logbook->layout_count; child++)
            pg_order_heed_links(order, t, child);
    }
    return call_ok(logbook->session->call);
}

/* Fills the queue with the tasks that wait for none, and gives their number. */
static size_t pg_order_queue_ready(const Order *order, size_t *queue) {
    size_t ready = 0;
    for (size_t i = 0; i < order->count; i++)
        if (!order->tasks[i].awaited)
            queue[ready++] = i;
    return ready;
}

/* ---- Rows that have no order */

bool pg_order_find_flaw(Logbook *logbook, const char **why_not) {
    Order order = { .logbook = logbook };
    for (size_t t = 0; t < logbook->layout_count; t++) {
        const Layout *layout = logbook->layouts[t];
        if (undo_table_counts(&layout->images).updated < 2)
            continue;
        if (!order.firsts && !pg_order_list_tasks(&order))
            return false;
        for (size_t i = 0; i < layout->table->key_count; i++)
            if (layout->table->keys[i].is_plain && !layout->table->keys[i].is_deferrable)
                pg_order_heed_key(&order, t, &layout->table->keys[i]);
    }
    size_t *queue = ARENA_ARRAY(logbook->arena, size_t, order.count + 1);
    for (size_t done = 0, ready = queue ? pg_order_queue_ready(&order, queue) : 0; done < ready; done++)
        for (const OrderWait *wait = order.tasks[queue[done]].waiters; wait; wait = wait->next)
            if (!--order.tasks[wait->task].awaited)
                queue[ready++] = wait->task;
    for (size_t i = 0; i < order.count && !*why_not; i++)
        if (order.tasks[i].awaited)
            *why_not = arena_printf(logbook->arena, "rows of %s swap the values of a unique key that is not DEFERRABLE",
                                    order.tasks[i].layout->table->label);
    return call_ok(logbook->session->call);
}

/* ---- Running */

/* Only the server knows which rows clash on a partial index, an expression or an exclusion constraint. */
static bool pg_order_has_opaque_key(const ChangeTable *table) {
    for (size_t i = 0; i < table->key_count; i++)
        if (!table->keys[i].is_plain && !table->keys[i].is_deferrable)
            return true;
    return false;
}

/* False if the server refused, which is forgiven only if the rows clashed with others. */
static bool pg_order_try_updates(const Rewriter *rewriter, const Layout *layout, const UndoRow *rows, size_t count) {
    Logbook *logbook = rewriter->logbook;
    Call *call = logbook->session->call;
    logbook->is_optional = true;
    bool is_done = rewrite_rows(rewriter, layout, CHANGE_UPDATE, rows, count);
    logbook->is_optional = false;
    if (!is_done && words_contain("23505 23p01", str_of(call->error.code)))
        call_forgive_refusal(call);
    return is_done;
}

/* Where rows clash, each is tried alone, and those that are refused are tried again in the opposite order. */
static bool pg_order_update_by_trial(const Rewriter *rewriter, const Layout *layout, const UndoRow *rows,
                                     size_t count) {
    Call *call = rewriter->logbook->session->call;
    if (pg_order_try_updates(rewriter, layout, rows, count))
        return true;
    UndoRow *left = ARENA_ARRAY(&call->arena, UndoRow, count), *refused = ARENA_ARRAY(&call->arena, UndoRow, count);
    if (!call_ok(call))
        return false;
    memcpy(left, rows, count * sizeof *rows);
    for (size_t before = count + 1; count && count < before;) {
        before = count;
        count = 0;
        for (size_t i = before; i-- && call_ok(call);)
            if (!pg_order_try_updates(rewriter, layout, &left[i], 1))
                refused[count++] = left[i];
        memcpy(left, refused, count * sizeof *rows);
    }
    return rewrite_rows(rewriter, layout, CHANGE_UPDATE, left, count);
}

static bool pg_order_rewrite(const Rewriter *rewriter, const Layout *layout, ChangeAction action, const UndoRow *rows,
                             size_t count) {
    return action == CHANGE_UPDATE && count > 1 && !rewriter->take && pg_order_has_opaque_key(layout->table)
               ? pg_order_update_by_trial(rewriter, layout, rows, count)
               : rewrite_rows(rewriter, layout, action, rows, count);
}

/* Where no value ties them, rows are deleted from the last table to the first, and inserted the other way round. */
static bool pg_order_run(const Order *order, const Rewriter *rewriter, const size_t *numbers, size_t count) {
    static const ChangeAction actions[] = { CHANGE_DELETE, CHANGE_UPDATE, CHANGE_INSERT };
    UndoRow *rows = ARENA_ARRAY(order->logbook->arena, UndoRow, count);
    for (size_t i = 0; rows && i < count; i++)
        rows[i] = order->tasks[numbers[i]].row;
    for (size_t a = 0; rows && a < COUNT_OF(actions); a++) {
        bool is_backward = actions[a] == CHANGE_DELETE;
        for (size_t done = 0, length = 0; done < count; done += length, length = 0) {
            const Layout *layout = order->tasks[numbers[is_backward ? count - 1 - done : done]].layout;
            while (done + length < count &&
                   order->tasks[numbers[is_backward ? count - 1 - done - length : done + length]].layout == layout)
                length++;
            if (!pg_order_rewrite(rewriter, layout, actions[a], rows + (is_backward ? count - done - length : done),
                                  length))
                return false;
        }
    }
    return call_ok(order->logbook->session->call);
}

/* The child's image once its parent's key has gone back, and the server has passed that on. */
static Str pg_order_cascade(Arena *arena, Str child, Str parent, const OrderEnds *ends) {
    Buffer image = { .arena = arena };
    Value value;
    for (size_t at = 0; image_next(&child, &value); at++) {
        for (size_t i = 0; i < ends->child.count; i++)
            if (ends->child.at[i] == at)
                value = image_value(parent, ends->parent.at[i]);
        image_add(&image, value);
    }
    return buffer_text(&image);
}

static int pg_order_compare(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

typedef struct {
    Buffer parts, reads;
    size_t count;
} OrderWhole;

static void pg_order_add_part(void *subject, Str statement) {
    OrderWhole *whole = subject;
    buffer_printf(&whole->parts, "%s part_%zu AS (", whole->count ? "," : "WITH", whole->count);
    buffer_add(&whole->parts, statement);
    buffer_add(&whole->parts, STR(" RETURNING 1)"));
    buffer_printf(&whole->reads, " UNION ALL SELECT count(*) FROM part_%zu", whole->count++);
}

/* The server runs the parts that nothing reads from the last to the first, so each is read, in order. */
static bool pg_order_run_together(const Order *order, const size_t *numbers, size_t count) {
    Logbook *logbook = order->logbook;
    OrderWhole whole = { { .arena = logbook->arena }, { .arena = logbook->arena }, 0 };
    if (!pg_order_run(order, &(Rewriter){ logbook, pg_order_add_part, &whole }, numbers, count))
        return false;
    buffer_printf(&whole.parts, " SELECT 0%s", buffer_text(&whole.reads).ptr);
    return logbook_ask(logbook, (Statement){ .text = buffer_text(&whole.parts) }, NULL);
}

bool pg_order_restore(Logbook *logbook) {
    Order order = { .logbook = logbook };
    size_t *queue = pg_order_plan(&order) ? ARENA_ARRAY(logbook->arena, size_t, order.count + 1) : NULL;
    if (!queue)
        return false;
    size_t done = 0, ready = pg_order_queue_ready(&order, queue);
    for (size_t end; (end = ready) > done;) {
        qsort(queue + done, end - done, sizeof *queue, pg_order_compare);
        if (!pg_order_run(&order, &(Rewriter){ .logbook = logbook }, queue + done, end - done))
            return false;
        for (; done < end; done++)
            for (const OrderWait *wait = order.tasks[queue[done]].waiters; wait; wait = wait->next) {
                OrderTask *waiter = &order.tasks[wait->task];
                if (wait->cascade)
                    waiter->row.after = pg_order_cascade(logbook->arena, waiter->row.after,
                                                         order.tasks[queue[done]].row.before, wait->cascade);
                if (!--waiter->awaited)
                    queue[ready++] = wait->task;
            }
    }
    for (size_t i = 0; i < order.count; i++)
        if (order.tasks[i].awaited)
            queue[ready++] = i;
    return ready == done || pg_order_run_together(&order, queue + done, ready - done);
}

#endif

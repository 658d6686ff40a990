/* The roots of INSERT and REPLACE: the rows that are offered. */
#include "engine/change/root_insert.h"

/* Past the first, only the columns of keys are looked at; past the second, the rows are not. */
enum { INSERT_MOST_CELLS = 2000, INSERT_MOST_ROWS = 10000 };

static void insert_give(Insert *insert, const ChangeColumn *column) {
    if (ARENA_PUSH(insert->arena, insert->given, insert->given_count))
        insert->given[insert->given_count - 1] = column;
}

/* False if one is none of the table's. */
static bool insert_find_given(Insert *insert) {
    const OutlineWrite *write = insert->write;
    const ChangeTable *table = insert->root.table;
    const ChangeTables *tables = &insert->walk->tables;
    for (size_t i = 0; i < write->columns.count; i++)
        insert_give(insert, change_column(tables, table, write->columns.items[i]));
    for (size_t i = 0; i < write->set.count; i++)
        insert_give(insert, change_column(tables, table, write->set.items[i].column));
    for (size_t i = 0; !write->columns.count && write->source.ptr && i < table->column_count; i++)
        if (!table->columns[i].is_invisible && !(table->columns[i].is_generated && tables->dialect->skips_generated))
            insert_give(insert, &table->columns[i]);
    for (size_t i = 0; i < insert->given_count; i++)
        if (!insert->given[i])
            return false;
    return true;
}

static const char *insert_column_name(const Insert *insert, const ChangeColumn *column) {
    return arena_printf(insert->arena, ROOT_INCOMING_COLUMN, (size_t)(column - insert->root.table->columns));
}

/* The root's value for a column of the incoming rows. */
static void insert_offer(Insert *insert, RootValue value) {
    if (value.sql)
        value.sql = arena_printf(insert->arena, ROOT_INCOMING ".%s", insert_column_name(insert, value.column));
    root_give(insert->walk, &insert->root, value);
}

bool insert_is_in_key(const Insert *insert, const ChangeColumn *column) {
    const ChangeTable *table = insert->root.table;
    for (size_t i = 0; i < table->key_count; i++)
        if (change_names_hold(&insert->walk->tables, table->keys[i].columns, column->name))
            return true;
    return false;
}

/* A value that the table will number is one that no row has yet, as NULL is. So is a random UUID. */
RootValue insert_cell(const Insert *insert, const ChangeColumn *column, Str text) {
    bool is_numbered = column->is_automatic && (!text.ptr || str_is_nocase(text, "default"));
    RootValue value = root_value_of(insert->walk, column,
                                    is_numbered ? "NULL"
                                    : text.ptr  ? derive_piece(insert->source, text)
                                                : "DEFAULT");
    root_doubt_value(insert->walk, &value, text);
    value.is_exact |= value.varies && !derive_has_word(insert->source, value.sql, "select") && column->stored &&
                      str_contains_nocase(str_of(value.sql), STR("uuid"));
    value.varies |= is_numbered;
    value.text = text.ptr ? text : STR("DEFAULT");
    return value;
}

/* The cells of a VALUES list or of SET, row after row. One that a row lacks is left to the column's default. */
static Str *insert_read_cells(const Insert *insert) {
    const OutlineWrite *write = insert->write;
    const Statement *statement = insert->walk->statement;
    size_t width = insert->given_count;
    Str *cells = ARENA_ARRAY(insert->arena, Str, write->row_count * width + 1), rows = write->rows, row;
    for (size_t i = 0; cells && i < write->set.count; i++)
        cells[i] = write->set.items[i].value;
    for (size_t i = 0; cells && rows.ptr && i < write->row_count && outline_next_item(statement, &rows, &row); i++) {
        Str list = outline_inside(statement, row);
        for (size_t j = 0; j < width && list.len && outline_next_item(statement, &list, &cells[i * width + j]);)
            j++;
    }
    return cells;
}

/* Adds a column to each row's list, if all of its values are known. */
static void insert_take_column(Insert *insert, const Str *cells, size_t place, Buffer *lists, Buffer *names) {
    const ChangeColumn *column = insert->given[place];
    size_t count = insert->write->row_count;
    const char **values = ARENA_ARRAY(insert->arena, const char *, count);
    RootValue all = { column, .is_exact = true };
    for (size_t i = 0; values && i < count; i++) {
        RootValue value = insert_cell(insert, column, cells[i * insert->given_count + place]);
        all.text = (value.varies || !value.sql) && !all.varies ? value.text : all.text;
        all.is_exact &= value.is_exact;
        all.varies |= value.varies;
        if (!(all.sql = values[i] = value.sql))
            break;
    }
    for (size_t i = 0; all.sql && i < count; i++)
        buffer_printf(&lists[i], ", %s", values[i]);
    if (all.sql)
        buffer_printf(names, ", %s", insert_column_name(insert, column));
    insert_offer(insert, all);
}

static void insert_take_rows(Insert *insert) {
    size_t count = insert->write->row_count;
    bool is_list = insert->walk->tables.dialect->has_values_lists;
    const Str *cells = insert_read_cells(insert);
    Buffer *lists = ARENA_ARRAY(insert->arena, Buffer, count);
    Buffer names = { .arena = insert->arena }, rows = { .arena = insert->arena };
    if (!cells || !lists)
        return;
    for (size_t i = 0; i < count; i++)
        lists[i].arena = insert->arena;
    for (size_t i = 0; i < insert->given_count; i++)
        if (count * insert->given_count <= INSERT_MOST_CELLS || insert_is_in_key(insert, insert->given[i]))
            insert_take_column(insert, cells, i, lists, &names);
        else
            insert_offer(insert, (RootValue){ .column = insert->given[i] });
    for (size_t i = 0; i < count; i++)
        if (is_list)
            buffer_printf(&rows, "%s(1%s)", i ? ", " : "VALUES ", buffer_text(&lists[i]).ptr);
        else
            buffer_printf(&rows, "%sSELECT 1%s", i ? " UNION ALL " : "", buffer_text(&lists[i]).ptr);
    const char *query =
        arena_printf(insert->arena, "WITH agentdb_rows (agentdb_one%s) AS (%s) SELECT * FROM agentdb_rows",
                     buffer_text(&names).ptr, buffer_text(&rows).ptr);
    if (insert->root.with)
        query = arena_printf(insert->arena, "%sSELECT * FROM (%s) agentdb_s", insert->root.with, query);
    insert->root.from = arena_printf(insert->arena, "(%s) " ROOT_INCOMING, query);
}

/* What follows its select list. */
static const char *insert_after_list(const Source *source, const char *query) {
    Tokenizer tokenizer = derive_tokenizer(source, query);
    Token token;
    int depth = 0;
    do {
        tokenizer_next(&tokenizer, &token);
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
    } while (token.kind != TOKEN_END && (depth || !token_in(&token, "from where limit")));
    return token.kind == TOKEN_END ? "" : token.text.ptr;
}

/* A random value in the select list makes no more rows or fewer, unless rows are compared or made of it. */
static void insert_doubt_query(Insert *insert, const char *query, bool varies) {
    const Source *source = insert->source;
    Doubt *doubt = &insert->root.doubt;
    const char *after_list = insert_after_list(source, query);
    const char *list = arena_string(insert->arena, (Str){ query, strlen(query) - strlen(after_list) });
    if (derive_has_word(source, query, "tablesample") ||
        (varies && (derive_calls(source, after_list, insert->walk->tables.dialect->volatile_functions) ||
                    derive_has_word(source, query, "with distinct group having union except intersect") ||
                    derive_calls(source, list, "generate_series unnest"))))
        doubt_raise(doubt, DOUBT_OTHERS, "its query gives other rows each time");
    if (root_has_loose_order(insert->walk, insert->write->source, true) ||
        (insert->write->conflict.action && root_has_loose_order(insert->walk, insert->write->source, false)))
        doubt_raise(doubt, DOUBT_OTHERS, ROOT_LOOSE_ORDER);
    bool values_decide = insert->write->conflict.action ||
                         derive_has_word(source, query, "distinct having union except intersect") ||
                         derive_has_word(source, after_list, "select") || derive_has_word(source, list, "with unnest");
    if (values_decide && root_has_loose_group(insert->walk, query))
        doubt_raise(doubt, DOUBT_OTHERS, ROOT_LOOSE_GROUP);
    doubt_raise(doubt, DOUBT_OTHERS, root_why_view_varies(insert->walk, insert->write->source));
}

static void insert_take_query(Insert *insert) {
    Arena *arena = insert->arena;
    Root *root = &insert->root;
    const char *query = derive_piece(insert->source, insert->write->source);
    bool varies = derive_calls(insert->source, query, insert->walk->tables.dialect->volatile_functions);
    Names names = { 0 }, values = { 0 };
    insert_doubt_query(insert, query, varies);
    for (size_t i = 0; i < insert->given_count; i++) {
        const char *name = insert_column_name(insert, insert->given[i]);
        RootValue value = root_value_of(insert->walk, insert->given[i], name);
        value.varies = varies;
        value.is_exact &= !varies;
        names_add(arena, &names, name);
        names_add(arena, &values, arena_printf(arena, "%s AS %s", value.sql, name));
        insert_offer(insert, value);
    }
    const char *with = root->with ? root->with : "";
    const char *named = arena_printf(arena, "WITH agentdb_rows (%s) AS (%s) SELECT %s FROM agentdb_rows",
                                     names_join(arena, names, ", "), query, names_join(arena, values, ", "));
    root->from = arena_printf(arena, "(%sSELECT * FROM (%s) agentdb_s) " ROOT_INCOMING, with, named);
    /* PostgreSQL takes a query with fewer columns than the table has. */
    if (insert->walk->tables.dialect->set_functions && !insert->write->conflict.action)
        root->count = root_count_of(arena, arena_printf(arena, "%sSELECT 1 FROM (%s) agentdb_s", with, query), NULL);
}

/* In PostgreSQL, a function in a lone row of VALUES can make many of it. */
static bool insert_doubt_lone_row(Insert *insert) {
    const Outline *outline = insert->walk->statement->outline;
    const char *query = insert->walk->tables.dialect->set_functions;
    for (size_t i = 0; query && insert->write->row_count == 1 && i < outline->function_count; i++) {
        Rows rows;
        if (!change_table_ask(&insert->walk->tables, &(ChangeTable){ .name = outline->functions[i].name }, query,
                              &rows))
            return false;
        if (rows.count)
            doubt_raise(&insert->root.doubt, DOUBT_ALL, "a function in it may make several rows of one");
    }
    return true;
}

bool root_find_for_insert(ChangeWalk *walk, Root start) {
    Insert insert = {
        .walk = walk, .source = &walk->source, .arena = walk->source.arena, .write = start.write, .root = start
    };
    const OutlineWrite *write = start.write;
    Root *root = &insert.root;
    bool has_conflicts = write->conflict.action >= CONFLICT_SKIPS;
    root->action = CHANGE_INSERT;
    root->rows = write->row_count ? (int64_t)write->row_count : -1;
    if (!insert_doubt_lone_row(&insert))
        return false;
    if (write->row_count && walk->is_brief && !has_conflicts)
        return root_add(walk, *root);
    if (!root->table->exists || !insert_find_given(&insert))
        doubt_raise(&root->doubt, root->table->exists && root->rows >= 0 ? DOUBT_FEWER : DOUBT_ALL,
                    root->table->exists ? "it names a column that the table lacks" : "there is no such table");
    else if (!write->row_count)
        insert_take_query(&insert);
    else if (write->row_count <= INSERT_MOST_ROWS)
        insert_take_rows(&insert);
    root->with = NULL;
    return has_conflicts ? insert_add_with_conflicts(&insert) : root_add(walk, *root) != NULL;
}

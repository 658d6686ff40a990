#include "engine/mongodb/forecast.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "guard/words.h"

typedef enum {
    OPERAND_ANY,
    OPERAND_ITEMS, /* one value, or {"$each": […]}: the expression gets a list */
    OPERAND_PLAIN, /* no document or pattern, which would be a condition */
} OperandKind;

/* In an expression, @ is the field and # is the operand. One that keeps a missing field missing would still make the
 * documents on its path, so it holds only for a field at the top. */
static const struct {
    const char *name;
    OperandKind operand;
    bool needs_top_field;
    const char *expression;
} mongodb_operators[] = {
    { "$set", OPERAND_ANY, false, "#" },
    { "$currentDate", OPERAND_PLAIN, false, "'$$NOW'" },
    { "$inc", OPERAND_ANY, false, "{'$add':[{'$ifNull':[@,0]},#]}" },
    { "$mul", OPERAND_ANY, false, "{'$multiply':[{'$ifNull':[@,0]},#]}" },
    { "$min", OPERAND_ANY, false, "{'$cond':[{'$or':[{'$eq':[{'$type':@},'missing']},{'$lt':[#,@]}]},#,@]}" },
    { "$max", OPERAND_ANY, false, "{'$cond':[{'$or':[{'$eq':[{'$type':@},'missing']},{'$gt':[#,@]}]},#,@]}" },
    { "$push", OPERAND_ITEMS, false, "{'$concatArrays':[{'$ifNull':[@,[]]},#]}" },
    { "$addToSet", OPERAND_ITEMS, false,
      "{'$reduce':{'input':#,'initialValue':{'$ifNull':[@,[]]},"
      "'in':{'$cond':[{'$in':['$$this','$$value']},'$$value',{'$concatArrays':['$$value',['$$this']]}]}}}" },
    { "$pull", OPERAND_PLAIN, true,
      "{'$cond':[{'$isArray':[@]},{'$filter':{'input':@,'cond':{'$ne':['$$this',#]}}},@]}" },
    { "$pullAll", OPERAND_ANY, true,
      "{'$cond':[{'$isArray':[@]},{'$filter':{'input':@,'cond':{'$not':[{'$in':['$$this',#]}]}}},@]}" },
    { "$pop", OPERAND_ANY, true,
      "{'$cond':[{'$isArray':[@]},{'$slice':[@,{'$multiply':[#,{'$max':[0,{'$subtract':[{'$size':@},1]}]}]}]},@]}" },
};

/* Where a path has a position, an update means an array's element, and a pipeline a field of each element. */
static bool mongodb_path_is_plain(Str path) {
    for (Str step; str_next_field(&path, '.', &step);)
        if (!step.len || step.ptr[0] == '$' || strspn(step.ptr, "0123456789") >= step.len)
            return false;
    return true;
}

static void mongodb_add_path(Buffer *out, Str path) {
    buffer_add(out, STR("\"$"));
    json_add_escaped(out, path);
    buffer_add_char(out, '"');
}

static void mongodb_add_literal(Buffer *out, const Json *value, bool as_list) {
    buffer_add_string(out, as_list ? "{\"$literal\":[" : "{\"$literal\":");
    json_add_value(out, value);
    buffer_add_string(out, as_list ? "]}" : "}");
}

static void mongodb_add_assignment(Buffer *out, const char *expression, Str path, const Json *operand, bool as_list) {
    buffer_add(out, STR(",{\"$set\":{"));
    json_add_string(out, path);
    buffer_add_char(out, ':');
    for (const char *c = expression; *c; c++)
        if (*c == '@')
            mongodb_add_path(out, path);
        else if (*c == '#')
            mongodb_add_literal(out, operand, as_list);
        else
            buffer_add_char(out, (char)(*c == '\'' ? '"' : *c));
    buffer_add(out, STR("}}"));
}

static void mongodb_add_removal(Buffer *out, Str path) {
    buffer_add(out, STR(",{\"$unset\":"));
    json_add_string(out, path);
    buffer_add_char(out, '}');
}

static bool mongodb_add_renaming(Buffer *out, Str from, const Json *to) {
    if (!json_string(to) || str_contains(from, ".") || str_contains(to->text, ".") || !mongodb_path_is_plain(to->text))
        return false;
    buffer_add(out, STR(",{\"$set\":{"));
    json_add_string(out, to->text);
    buffer_add(out, STR(":{\"$cond\":[{\"$eq\":[{\"$type\":"));
    mongodb_add_path(out, from);
    buffer_add(out, STR("},\"missing\"]},"));
    mongodb_add_path(out, to->text);
    buffer_add_char(out, ',');
    mongodb_add_path(out, from);
    buffer_add(out, STR("]}}}"));
    mongodb_add_removal(out, from);
    return true;
}

static bool mongodb_operand_is_plain(const Json *operand) {
    return operand->type != JSON_OBJECT ||
           (operand->count == 1 && words_contain("$oid $date $number* $binary $uuid", operand->first->key));
}

static bool mongodb_add_operation(Buffer *out, Str name, const Json *field) {
    if (!mongodb_path_is_plain(field->key))
        return false;
    if (str_is(name, "$rename"))
        return mongodb_add_renaming(out, field->key, field);
    if (str_is(name, "$unset")) {
        mongodb_add_removal(out, field->key);
        return !str_contains(field->key, "."); /* a pipeline would go on into arrays */
    }
    for (size_t i = 0; i < COUNT_OF(mongodb_operators); i++) {
        OperandKind kind = mongodb_operators[i].operand;
        if (!str_is(name, mongodb_operators[i].name))
            continue;
        const Json *each = kind == OPERAND_ITEMS ? json_get(field, "$each") : NULL;
        mongodb_add_assignment(out, mongodb_operators[i].expression, field->key, each ? each : field,
                               kind == OPERAND_ITEMS && !each);
        return !(each && field->count > 1) && !(kind == OPERAND_PLAIN && !mongodb_operand_is_plain(field)) &&
               !(mongodb_operators[i].needs_top_field && str_contains(field->key, "."));
    }
    return false;
}

/* The server lets no two operations of one update touch the same field, so their order does not matter. */
const char *mongodb_add_forecast(Buffer *out, const MongoRequest *request) {
    if (request->action == MONGO_REPLACE && request->document) {
        buffer_add(out, STR(",{\"$replaceWith\":{\"$mergeObjects\":[{\"_id\":\"$_id\"},"));
        mongodb_add_literal(out, request->document, false);
        buffer_add(out, STR("]}}"));
        return NULL;
    }
    JSON_EACH (part, request->update) {
        if (request->update->type == JSON_ARRAY) {
            buffer_add_char(out, ',');
            json_add_value(out, part);
        } else if (!str_is(part->key, "$setOnInsert")) {
            JSON_EACH (field, part)
                if (!field->key.ptr || !mongodb_add_operation(out, part->key, field))
                    return part->key.ptr;
        }
    }
    return NULL;
}

#endif

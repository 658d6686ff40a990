/* Connections, for the page: all that it must know of each, and changes to the saved ones. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "connection/settings.h"
#include "guard/actions.h"
#include "tool/manage/manage.h"
#include "tool/mask/mask.h"
#include "tool/resolve.h"

/* ---- Listing */

/* The page goes by these, and names no engine. */
static void ui_add_traits(Buffer *out, EngineId engine) {
    json_add_string_member(out, "title", engine_title(engine));
    json_add_string_member(out, "kind",
                           engine_in(engine, ON_DOCUMENTS) ? "documents"
                           : engine_in(engine, ON_KEYS)    ? "keys"
                                                           : "sql");
    json_add_boolean_member(out, "isFile", engine_in(engine, ON_FILES));
}

static void ui_add_details(Buffer *out, const Profile *profile) {
    json_open_object(out, profile->id);
    ui_add_traits(out, profile->target.engine);
    json_open_object(out, "settings");
    for (const Property *property = settings_properties(); property->name; property++)
        json_add_string_member(out, property->name, property_text(out->arena, property, &profile->settings));
    buffer_add(out, STR("}}"));
}

static void ui_add_properties(Buffer *out) {
    json_open_array(out, "properties");
    for (const Property *property = settings_properties(); property->name; property++) {
        json_open_object(out, NULL);
        json_add_string_member(out, "name", property->name);
        json_add_string_member(out, "placeholder", property->placeholder);
        json_add_string_member(out, "help", property->help);
        json_add_boolean_member(out, "isChoice", property->type == PROPERTY_WORD);
        json_add_boolean_member(out, "isForServers",
                                property->stricter == STRICTER_NONE || property->type == PROPERTY_SSH);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

static bool ui_list_in_full(Job *job) {
    Buffer *out = &job->answer.fields;
    Discovery all;
    if (!list_tool()->run(job) || !resolve_all(&job->call, job->context, &all))
        return false;
    json_open_object(out, "details");
    for (size_t i = 0; i < all.count; i++)
        ui_add_details(out, &all.profiles[i]);
    buffer_add_char(out, '}');
    ui_add_properties(out);
    Names actions = { 0 };
    for (const char *const *name = action_names(); *name; name++)
        names_add(out->arena, &actions, *name);
    names_add_json(out, "actions", actions);
    return call_ok(&job->call);
}

bool ui_connections(UiExchange *exchange) {
    Tool lister = *list_tool();
    lister.run = ui_list_in_full;
    return ui_run_tool(exchange, &lister);
}

bool ui_suggest_masks(UiExchange *exchange) {
    return ui_run_tool(exchange, mask_tool());
}

/* ---- Changing */

typedef struct {
    const char *confirmed, *asked;
} UiConsent;

/* The page shows the consequence, and sends the change again with the very sentence that the person agreed to. */
static bool ui_confirm(void *front, const char *consequence) {
    UiConsent *consent = front;
    if (str_is(str_of(consent->confirmed), consequence))
        return true;
    consent->asked = consequence;
    return false;
}

static bool ui_read_kind(UiExchange *exchange, ChangeKind *kind) {
    static const char *const names[] = {
        [CHANGE_ADD] = "add",
        [CHANGE_REMOVE] = "remove",
        [CHANGE_SET] = "set",
        [CHANGE_STORE_PASSWORD] = "password",
        [CHANGE_NO_PASSWORD] = "noPassword",
        [CHANGE_FORGET_PASSWORD] = "forgetPassword",
    };
    Str name = str_of(ui_required(exchange, "kind"));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(name, names[i])) {
            *kind = (ChangeKind)i;
            return true;
        }
    return call_fail(exchange->call, ERROR_VALIDATION, NULL, "there is no change \"%s\"", name.ptr);
}

static bool ui_read_assignments(UiExchange *exchange, Change *change) {
    const Json *settings = json_get(exchange->body, "settings");
    Assignment *all = NULL;
    JSON_EACH (setting, settings) {
        if (!setting->key.ptr || !json_string(setting))
            return call_fail(exchange->call, ERROR_VALIDATION, NULL, "\"settings\" must be an object of strings");
        Assignment *each = ARENA_PUSH(&exchange->call->arena, all, change->assignment_count);
        if (each)
            *each = (Assignment){ setting->key, setting->text };
    }
    change->assignments = all;
    return call_ok(exchange->call);
}

static Str ui_text(const UiExchange *exchange, const char *key) {
    const Json *value = json_get(exchange->body, key);
    return json_is(value, JSON_STRING) ? value->text : STR("");
}

bool ui_change(UiExchange *exchange) {
    UiConsent consent = { .confirmed = ui_text(exchange, "confirmed").ptr };
    Change change = {
        .name = ui_required(exchange, "name"),
        .uri = ui_text(exchange, "uri"),
        .is_global = ui_is_set(exchange, "global"),
        .password = ui_text(exchange, "password"),
        .confirm = ui_confirm,
        .front = &consent,
    };
    const char *report = NULL;
    if (!change.name || !ui_read_kind(exchange, &change.kind) || !ui_read_assignments(exchange, &change))
        return false;
    if (manage_apply(exchange->call, &exchange->context, &change, &report))
        json_add_string_member(&exchange->out, "report", report);
    json_add_string_member(&exchange->out, "confirm", consent.asked);
    return call_ok(exchange->call);
}

#endif

/* The projects that the page can show: the one it was started in, and those in which agentdb was lately used. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/origin.h"
#include "tool/resolve.h"

static Names ui_offered_projects(Call *call, const Ui *ui) {
    Names recent;
    origin_recent_projects(call, ui->first->state_folder, &recent);
    names_add_once(&call->arena, &recent, ui->first_root);
    return recent;
}

void ui_add_projects(Call *call, Buffer *out, const Ui *ui) {
    names_add_json_always(out, "projects", ui_offered_projects(call, ui));
}

/* It has no pool: a page that is open all day must not keep anyone from dropping a database. */
static Context ui_new_context(const Ui *ui, const char *root) {
    Context context = *ui->first;
    context.folder = root;
    context.only_follows = true;
    context.lists_hidden = true;
    if (strcmp(root, ui->first_root) != 0)
        context.database_url = NULL; /* it was set for the project that the command ran in */
    return context;
}

static const Context *ui_kept_context(const Ui *ui, const char *root) {
    for (size_t i = 0; i < ui->project_count; i++)
        if (strcmp(ui->projects[i].folder, root) == 0)
            return &ui->projects[i];
    return NULL;
}

/* Keeps the project's profiles, where there is room, so that a keystroke in the query box does not walk its files. */
static const Context *ui_keep_context(Ui *ui, const char *root) {
    const char *copy = ui->project_count < UI_MAX_PROJECTS ? arena_string(&ui->arena, str_of(root)) : "";
    if (!*copy)
        return NULL;
    Context *context = &ui->projects[ui->project_count++];
    *context = ui_new_context(ui, copy);
    context->profile_cache = profile_cache_new();
    return context;
}

static const Context *ui_find_context(Ui *ui, const char *root, bool may_add) {
    pthread_mutex_lock(&ui->lock);
    const Context *context = ui_kept_context(ui, root);
    if (!context && may_add)
        context = ui_keep_context(ui, root);
    pthread_mutex_unlock(&ui->lock);
    return context;
}

bool ui_enter_project(UiExchange *exchange) {
    Ui *ui = exchange->ui;
    const char *root = ui_required(exchange, "project");
    if (!root)
        return false;
    const Context *kept = ui_find_context(ui, root, false);
    if (!kept) {
        Names offered = ui_offered_projects(exchange->call, ui);
        if (!names_contain(offered, root))
            return call_fail(exchange->call, ERROR_VALIDATION, "Run \"agentdb list\" there, and it will be offered.",
                             "agentdb has not lately been used in \"%s\"", root);
        kept = ui_find_context(ui, root, true);
    }
    exchange->context = kept ? *kept : ui_new_context(ui, root);
    return true;
}

void ui_close_projects(Ui *ui) {
    for (size_t i = 0; i < ui->project_count; i++)
        profile_cache_free(ui->projects[i].profile_cache);
    arena_free(&ui->arena);
}

#endif

/* The page's side of the server: what its threads share, and the routes. */
#ifndef AGENTDB_FRONT_PAGE_UI_H
#define AGENTDB_FRONT_PAGE_UI_H

#include "approval/grants.h"
#include "approval/queue.h"
#include "engine/catalog/catalog.h"
#include "front/http/server.h"
#include "tool/job.h"

#ifndef AGENTDB_OMIT_MAIN

#include <pthread.h>

enum { UI_SECRET_BYTES = 24, UI_MAX_PROJECTS = 64, UI_TAG_LENGTH = 36 };

#define UI_ASKER "agentdb ui"

/* A request that the page itself made, and what the page called it. */
typedef struct {
    RequestId id;
    char tag[UI_TAG_LENGTH + 1];
} UiOwnRequest;

typedef struct {
    const Context *first; /* the command line's */
    const char *first_root;
    const char *secret;

    pthread_mutex_t lock; /* of all that follows */
    Arena arena;
    Context projects[UI_MAX_PROJECTS]; /* each is read-only once it is counted */
    size_t project_count;
    UiOwnRequest own_requests[QUEUE_MAX_WAITING]; /* a ring of the latest */
    size_t own_request_count;
} Ui;

/* One request to a route, which adds its members to the open object in out, or fails the call. */
typedef struct {
    Ui *ui;
    Call *call;
    const Json *body; /* an object */
    Context context;  /* of the project that the body names, for routes that take one */
    Buffer out;
} UiExchange;

/* The member of the body, or NULL with the call failed. */
INTERNAL const char *ui_required(UiExchange *, const char *key);

/* Whether that member of the body is true. */
INTERNAL bool ui_is_set(const UiExchange *, const char *key);

/* The site that serves the page to whoever has ui->secret. */
INTERNAL HttpSite ui_site(Ui *);

/* One of the page's files, by its name. */
INTERNAL HttpResponse ui_asset(Arena *, Str name);

/* ---- Projects */

/* Adds "projects": the roots that the page may choose among, the last used first. */
INTERNAL void ui_add_projects(Call *, Buffer *, const Ui *);
INTERNAL bool ui_enter_project(UiExchange *);
INTERNAL void ui_close_projects(Ui *);

/* ---- Requests that wait for a person */

INTERNAL bool ui_watch(UiExchange *);
INTERNAL bool ui_request(UiExchange *);
INTERNAL bool ui_fate(UiExchange *);
INTERNAL bool ui_answer(UiExchange *);
INTERNAL void ui_note_own_request(Ui *, const char *id, const char *tag);

/* ---- Grants */

/* Adds "grant", what one would cover, if the request may come with one. */
INTERNAL void ui_add_grant_offer(Buffer *, const Json *request);
/* The grant that an answer asks for, if it may be given with the request that was shown. */
INTERNAL bool ui_read_grant(UiExchange *, const char *id, const char *digest, Grant *, int64_t *lasts_ms);
INTERNAL void ui_add_grants(Buffer *, const Ui *);
INTERNAL bool ui_revoke(UiExchange *);

/* ---- Tools, saved connections and the log */

/* Runs a tool on the body's "arguments", and adds its "answer". */
INTERNAL bool ui_run_tool(UiExchange *, const Tool *);
INTERNAL bool ui_call(UiExchange *);
INTERNAL bool ui_classify(UiExchange *);
INTERNAL bool ui_connections(UiExchange *);
INTERNAL bool ui_suggest_masks(UiExchange *);
INTERNAL bool ui_change(UiExchange *);
INTERNAL bool ui_history(UiExchange *);
INTERNAL bool ui_history_names(UiExchange *);

/* ---- Tables */

/* Runs a function as a tool that takes a connection and a "table", so that it takes the usual path. */
INTERNAL bool ui_run_on_catalog(UiExchange *, bool (*run)(Job *), bool needs_table);
/* That table, described in full; or NULL with the call failed. */
INTERNAL const CatalogTable *ui_find_table(Job *, Catalog *);
/* Adds "references" or "referencedBy". */
INTERNAL void ui_add_links(Buffer *, const CatalogTable *, bool is_outward);
INTERNAL bool ui_databases(UiExchange *);
INTERNAL bool ui_tables(UiExchange *);
INTERNAL bool ui_table(UiExchange *);
INTERNAL bool ui_preview(UiExchange *);

#endif
#endif

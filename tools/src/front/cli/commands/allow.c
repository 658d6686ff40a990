/* agentdb allow: a person approves the next small writes in advance, lists such grants, or ends them. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/grants.h"
#include "base/clock.h"
#include "base/number.h"
#include "guard/words.h"
#include "render/terminal.h"
#include "tool/resolve.h"

/* Numbers with units, as in 90s, 15m or 1h30m. Negative for anything else. */
static int64_t allow_parse_duration(Str text) {
    static const struct {
        const char *units;
        int64_t ms;
    } scales[] = { { "s sec second seconds", 1000 }, { "m min minute minutes", 60000 }, { "h hour hours", 3600000 } };
    int64_t total = 0;
    while (text.len) {
        Str digits = { text.ptr, strspn(text.ptr, "0123456789") };
        Str unit = { digits.ptr + digits.len, strcspn(digits.ptr + digits.len, "0123456789") };
        int64_t count, scale = 0;
        for (size_t i = 0; i < COUNT_OF(scales); i++)
            scale = words_contain(scales[i].units, str_trim(unit)) ? scales[i].ms : scale;
        if (!scale || !number_to_integer(digits, &count) || count > INT32_MAX || total > INT32_MAX)
            return -1;
        total += count * scale;
        text = str_skip(text, digits.len + unit.len);
    }
    return total;
}

static bool allow_read_duration(Cli *cli, int64_t *ms) {
    const char *text = cli_flag(cli, "for");
    *ms = text ? allow_parse_duration(str_of(text)) : GRANT_USUAL_MS;
    if (*ms <= 0)
        return call_fail(&cli->call, ERROR_VALIDATION, "Write it as in 90s, 15m or 1h30m.",
                         "--for takes a time with its unit, not \"%s\"", text_to_quote(&cli->call.arena, str_of(text)));
    return *ms <= GRANT_LONGEST_MS ||
           call_fail(&cli->call, ERROR_VALIDATION, "Give a shorter time.", "cannot grant more than 8 hours");
}

static void allow_print(Cli *cli, const char *lead, const Grant *grant, const char *time_left) {
    Arena *arena = &cli->call.arena;
    Buffer line = { .arena = arena };
    buffer_printf(&line, "%s: ", lead);
    terminal_add_line(&line, str_of(grant_describe(arena, grant)));
    buffer_printf(&line, "%s%s.\n", time_left ? ", for " : "", time_left ? time_left : "");
    cli_print(cli, buffer_text(&line));
}

static Wish allow_wish(Cli *cli) {
    return (Wish){ .name = cli->words[0], .database = cli_flag(cli, "database"), .engines = ON_ALL };
}

static void allow_give(Cli *cli) {
    Call *call = &cli->call;
    Grant grant = { .table = cli_flag(cli, "table"), .max_rows = GRANT_USUAL_ROWS };
    Profile profile;
    Project project;
    int64_t ms;
    if (!allow_read_duration(cli, &ms) || !cli_integer_flag(cli, "max-affected-rows", 1, INT32_MAX, &grant.max_rows) ||
        !resolve_profile(call, &cli->context, allow_wish(cli), &profile) ||
        !project_find(call, cli->context.folder, &project))
        return;
    if (profile.settings.writes == WRITES_DENY) {
        call_fail(call, ERROR_POLICY, "A grant only answers in advance what would be asked.",
                  "cannot grant writes on \"%s\", where writes is deny", profile.name);
        return;
    }
    grant.scope = grant_scope(&call->arena, &profile);
    grant.connection = profile.name;
    grant.profile_id = profile.id;
    grant.project = project.root;
    const char *duration = grant_duration_text(&call->arena, ms);
    const char *consequence =
        arena_printf(&call->arena, "lets %s run unasked for %s%s", grant_describe(&call->arena, &grant), duration,
                     profile.stage == STAGE_PRODUCTION ? ", in production" : "");
    if (cli_confirm(cli, consequence) && grants_add(call, cli->context.state_folder, &grant, ms))
        allow_print(cli, "Granted", &grant, duration);
}

/* The live grants of the connection or with the id that is named, or all of them. */
static bool allow_select(Cli *cli, Grants *grants) {
    const char *name = cli->word_count ? cli->words[0] : NULL;
    if (!grants_list(&cli->call, cli->context.state_folder, grants) || !name)
        return call_ok(&cli->call);
    for (size_t i = 0; i < grants->count; i++)
        if (strcmp(grants->items[i].id, name) == 0) {
            *grants = (Grants){ &grants->items[i], 1 };
            return true;
        }
    Profile profile;
    if (!resolve_profile(&cli->call, &cli->context, allow_wish(cli), &profile))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < grants->count; i++)
        if (str_is(str_of(grants->items[i].profile_id), profile.id))
            grants->items[kept++] = grants->items[i];
    grants->count = kept;
    return true;
}

static void allow_review(Cli *cli, bool revokes) {
    Grants grants;
    if (!allow_select(cli, &grants))
        return;
    if (!grants.count)
        cli_tell(cli, STR("No grant is live.\n"));
    for (const Grant *grant = grants.items; grant && grant < grants.items + grants.count; grant++)
        if (!revokes)
            allow_print(cli, grant->id, grant,
                        grant_duration_text(&cli->call.arena, grant->expires_at - clock_wall_ms()));
        else if (grants_revoke(&cli->call, cli->context.state_folder, grant))
            allow_print(cli, "Revoked", grant, NULL);
}

static int allow_run(Cli *cli) {
    bool revokes = cli_flag(cli, "revoke");
    bool has_terms = cli_flag(cli, "for") || cli_flag(cli, "table") || cli_flag(cli, "max-affected-rows") ||
                     cli_flag(cli, "database");
    if (has_terms && revokes)
        call_fail(&cli->call, ERROR_VALIDATION, "Leave the other flags out.", "--revoke ends whole grants");
    else if (has_terms && !cli->word_count)
        call_fail(&cli->call, ERROR_VALIDATION, "\"agentdb list\" shows the names.",
                  "a grant needs a connection's name");
    else if (revokes || !cli->word_count)
        allow_review(cli, revokes);
    else
        allow_give(cli);
    return cli_finish(cli);
}

const Command *allow_command(void) {
    static const Flag flags[] = {
        { "for", "TIME", "How long it lasts, as in 15m or 2h (default 15m, at most 8h).", 0 },
        { "table", "TABLE", "Only writes that change nothing but this table, collection or pattern of keys.", 0 },
        { "max-affected-rows", "N", "The most rows that each write may change (default 1000).", 0 },
        { "database", "NAME", "Another database on the connection's server.", 0 },
        { "revoke", NULL, "End the connection's grants, or without a name all grants.", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "allow",
        .words = "[NAME]",
        .summary = "Let the next small writes run without asking",
        .details = "For a while, writes on that connection run without a request if they can be undone and change few "
                   "enough rows. Each keeps an undo record and is logged. Anything else still asks. Giving a grant "
                   "needs the controlling terminal. Without a name, it lists the live grants.",
        .examples = "agentdb allow shop --for 15m\nagentdb allow shop --for 1h --table orders --max-affected-rows 50\n"
                    "agentdb allow shop --revoke",
        .max_words = 1,
        .flags = flags,
        .run = allow_run,
    };
    return &command;
}

#endif

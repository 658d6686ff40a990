#include "approval/search.h"

#include "base/name_map.h"
#include "discover/discover.h"

enum { SEARCH_MAX_NAMES = 200 };

/* Text is compared as the log has it, with JSON's escapes. */
static Str search_escaped(Arena *arena, Str text) {
    Buffer escaped = { .arena = arena };
    json_add_escaped(&escaped, text);
    return buffer_text(&escaped);
}

static Str search_unescaped(Arena *arena, Str text) {
    const Json *string = json_parse(arena, str_of(arena_printf(arena, "\"%.*s\"", STR_ARG(text))), NULL);
    return str_of(json_string(string));
}

/* ---- Projects. Records have the folder that the asker worked in, and each folder is looked at once. */

typedef struct {
    const char *root; /* NULL for any */
    NameMap folders;  /* to whether they are in it */
} SearchProject;

static bool search_folder_is_in(Arena *arena, const char *folder, const char *root) {
    Call look = { 0 };
    Project project;
    Str rest = str_of(folder);
    bool is_in = project_find(&look, folder, &project) /* else it is gone, and only its name can tell */
                     ? strcmp(project.root, root) == 0
                     : str_take(&rest, root) && (!rest.len || *rest.ptr == '/');
    arena->exhausted |= look.arena.exhausted;
    arena_free(&look.arena);
    return is_in;
}

static bool search_is_in_project(SearchProject *project, Str line) {
    if (!project->root)
        return true;
    Str folder = AUDIT_MEMBER(line, "folder");
    const NameEntry *known = name_map_get(&project->folders, folder);
    if (known)
        return known->value;
    Arena *arena = project->folders.arena;
    bool is_in = search_folder_is_in(arena, search_unescaped(arena, folder).ptr, project->root);
    name_map_put(&project->folders, arena_copy(arena, folder), is_in);
    return is_in;
}

/* ---- Words */

typedef struct {
    Str text, escaped;
    unsigned outcomes; /* those whose title holds it */
} SearchWord;

typedef struct {
    const Search *wanted;
    Found *found;
    Arena *arena;
    Arena scratch; /* one record's */
    SearchProject project;
    Str connection, asker, not_asker;
    SearchWord *words;
    size_t word_count;
    AuditPlace after, last;
    bool is_skipping;
} Searching;

static void search_read_words(Searching *searching) {
    Str rest = searching->wanted->words;
    for (Str text; str_next_field(&rest, searching->wanted->is_phrase ? '\0' : ' ', &text);) {
        SearchWord *word = text.len ? ARENA_PUSH(searching->arena, searching->words, searching->word_count) : NULL;
        if (!word)
            continue;
        *word = (SearchWord){ text, search_escaped(searching->arena, text), 0 };
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            word->outcomes |= (unsigned)str_contains_nocase(str_of(outcome_title(outcome)), text) << outcome;
    }
}

static unsigned search_outcome_bit(Str line) {
    Str outcome = AUDIT_MEMBER(line, "outcome");
    return 1U << outcome_from(AUDIT_MEMBER(line, "decision"), outcome,
                              str_is(outcome, "ok") ? STR("") : AUDIT_MEMBER(line, "ending"));
}

/* Of the numbers, people are shown only the count; and of a flag, its name. */
static bool search_shows(const Json *record, const SearchWord *word) {
    const Json *count = outcome_count(record);
    JSON_EACH (member, record) {
        Str shown = member->type == JSON_STRING || member == count ? member->text : STR("");
        if (str_contains_nocase(member->type == JSON_TRUE ? member->key : shown, word->text))
            return true;
    }
    return (word->outcomes & 1U << outcome_of(record)) ||
           (count && str_contains_nocase(str_is(count->key, "rows") ? STR("rows") : STR("rows affected"), word->text));
}

/* ---- Records */

/* All that can be told without parsing. A word may yet turn out to be in a key alone. */
static bool search_may_match(Searching *searching, Str line) {
    const Search *wanted = searching->wanted;
    if ((wanted->only_writes && str_is(AUDIT_MEMBER(line, "class"), "read")) ||
        (wanted->class && !str_is(AUDIT_MEMBER(line, "class"), wanted->class)) ||
        (wanted->approval && !str_is(AUDIT_MEMBER(line, "approval"), wanted->approval)) ||
        (wanted->connection && !str_equal(AUDIT_MEMBER(line, "connection"), searching->connection)) ||
        (wanted->asker && !str_equal(AUDIT_MEMBER(line, "asker"), searching->asker)) ||
        (wanted->not_asker && str_equal(AUDIT_MEMBER(line, "asker"), searching->not_asker)) ||
        (wanted->only_problems && str_is(AUDIT_MEMBER(line, "outcome"), "ok")) ||
        (wanted->outcomes && !(wanted->outcomes & search_outcome_bit(line))))
        return false;
    for (size_t i = 0; i < searching->word_count; i++) {
        const SearchWord *word = &searching->words[i];
        if (!str_contains_nocase(line, word->escaped) && !(word->outcomes && word->outcomes & search_outcome_bit(line)))
            return false;
    }
    return search_is_in_project(&searching->project, line);
}

static bool search_matches(Searching *searching, Str line) {
    Str since = searching->wanted->since, time = since.len ? AUDIT_MEMBER(line, "time") : since;
    if ((since.len && (time.len < since.len || memcmp(time.ptr, since.ptr, since.len) < 0)) ||
        !search_may_match(searching, line))
        return false;
    arena_reset(&searching->scratch);
    const Json *record = json_parse(&searching->scratch, line, NULL);
    for (size_t i = 0; record && i < searching->word_count; i++)
        if (!search_shows(record, &searching->words[i]))
            return false;
    return record != NULL;
}

static bool search_take(void *subject, Str line, AuditPlace place) {
    Searching *searching = subject;
    Found *found = searching->found;
    if (searching->is_skipping) {
        searching->is_skipping = place.file != searching->after.file || place.offset > searching->after.offset;
        if (searching->is_skipping || place.offset == searching->after.offset)
            return true;
    }
    if (!search_matches(searching, line))
        return true;
    if (found->count && found->count == searching->wanted->limit) {
        found->next = arena_printf(searching->arena, "%llx-%llx", (unsigned long long)searching->last.file,
                                   (unsigned long long)searching->last.offset);
        return false;
    }
    Str *kept = ARENA_PUSH(searching->arena, found->lines, found->count);
    if (kept)
        *kept = arena_copy(searching->arena, line);
    searching->last = place;
    return kept && !(searching->wanted->stops_at_limit && found->count == searching->wanted->limit);
}

bool search_log(Call *call, const char *state_folder, const Search *wanted, Found *found) {
    Arena *arena = &call->arena;
    *found = (Found){ 0 };
    Searching searching = {
        .wanted = wanted,
        .found = found,
        .arena = arena,
        .project = { wanted->project, { .arena = arena } },
        .connection = search_escaped(arena, str_of(wanted->connection)),
        .asker = search_escaped(arena, str_of(wanted->asker)),
        .not_asker = search_escaped(arena, str_of(wanted->not_asker)),
        .is_skipping = wanted->after.len > 0,
    };
    Str file, offset;
    if (wanted->after.len && str_cut(wanted->after, '-', &file, &offset))
        searching.after = (AuditPlace){ audit_number(file), audit_number(offset) };
    search_read_words(&searching);
    audit_read(call, state_folder, search_take, &searching);
    arena->exhausted |= searching.scratch.exhausted;
    arena_free(&searching.scratch);
    return call_ok(call);
}

/* ---- Names */

typedef struct {
    NameMap seen;
    Names *names;
} SearchNames;

typedef struct {
    SearchProject project;
    SearchNames connections, askers;
} SearchSurvey;

static void search_note_name(SearchNames *list, Str escaped) {
    Arena *arena = list->seen.arena;
    if (escaped.len && list->seen.count < SEARCH_MAX_NAMES && !name_map_get(&list->seen, escaped) &&
        name_map_put(&list->seen, arena_copy(arena, escaped), 0))
        names_add(arena, list->names, search_unescaped(arena, escaped).ptr);
}

static bool search_note_names(void *subject, Str line, AuditPlace place) {
    (void)place;
    SearchSurvey *survey = subject;
    if (search_is_in_project(&survey->project, line)) {
        search_note_name(&survey->connections, AUDIT_MEMBER(line, "connection"));
        search_note_name(&survey->askers, AUDIT_MEMBER(line, "asker"));
    }
    return true;
}

bool search_names(Call *call, const char *state_folder, const char *project, Names *connections, Names *askers) {
    NameMap empty = { .arena = &call->arena };
    *connections = *askers = (Names){ 0 };
    SearchSurvey survey = { { project, empty }, { empty, connections }, { empty, askers } };
    return audit_read(call, state_folder, search_note_names, &survey);
}

#include "connection/target.h"

#include "base/text.h"
#include "connection/host.h"

const char *target_option(const Target *target, const char *name) {
    for (size_t i = target->option_count; i-- > 0;)
        if (strcmp(target->options[i].name, name) == 0)
            return target->options[i].value;
    return NULL;
}

const char *target_describe(Arena *arena, const Target *target) {
    Buffer text = { .arena = arena };
    if (target->database)
        buffer_printf(&text, "database \"%s\"", target->database);
    else
        buffer_add_string(&text, engine_title(target->engine));
    for (size_t i = 0; i < target->host_count; i++) {
        buffer_add_string(&text, i ? "," : " at ");
        host_add_text(&text, &target->hosts[i]);
    }
    if (target->user)
        buffer_printf(&text, " as user \"%s\"", target->user);
    if (target->ssh)
        buffer_printf(&text, " through ssh to %s", target->ssh);
    return buffer_text(&text).ptr;
}

/* ---- Keeping the password out. Masking a word where it stands by chance would falsify the text and give the password
 * away, so the more it looks like a word, the more its place must say that it is the password. */

/* How many bytes at the start of text spell the password, each as it is or percent-encoded; 0 if they do not. */
static size_t target_match_password(const char *text, const char *password) {
    size_t length = strlen(password);
    if (strncmp(text, password, length) == 0)
        return length;
    const char *at = text;
    for (; *password; password++) {
        unsigned char byte = (unsigned char)*password;
        if (at[0] == '%' && char_hex_value(at[1]) == byte >> 4 && char_hex_value(at[2]) == (byte & 15))
            at += 3;
        else if (*at++ != *password)
            return 0;
    }
    return (size_t)(at - text);
}

static bool target_is_word_char(char c) {
    return char_is_letter(c) || char_is_digit(c) || c == '_' || c & 0x80;
}

static bool target_password_is_a_name(const Target *target) {
    Str password = str_of(target->password);
    bool is_name = str_equal(password, str_of(target->user)) || str_equal(password, str_of(target->database));
    for (size_t i = 0; i < target->host_count; i++)
        is_name |= str_equal(password, str_of(target->hosts[i].name));
    return is_name;
}

/* How likely the password is to turn up in a text by chance. */
typedef enum {
    PASSWORD_ORDINARY, /* it could be any word or name: "app", "postgres", "1234" */
    PASSWORD_UNUSUAL,  /* only as a part of a longer name: "s3cret" */
    PASSWORD_UNIQUE,   /* never */
} PasswordLook;

static PasswordLook target_password_look(const Target *target) {
    enum { SHORTEST_UNUSUAL = 6, SHORTEST_UNIQUE = 12, LONGEST_NAME = 19 };
    size_t length = 0;
    bool has_letter = false, has_other = false;
    for (const char *at = target->password; at && *at; at++, length++) {
        has_letter |= char_is_letter(*at);
        has_other |= !char_is_letter(*at) && *at != '_';
    }
    if (target_password_is_a_name(target))
        return PASSWORD_ORDINARY;
    if (length >= SHORTEST_UNIQUE)
        return has_other || length > LONGEST_NAME ? PASSWORD_UNIQUE : PASSWORD_UNUSUAL;
    return length >= SHORTEST_UNUSUAL && has_letter && has_other ? PASSWORD_UNUSUAL : PASSWORD_ORDINARY;
}

static bool target_ends_in_nocase(Str text, const char *end) {
    return text.len >= strlen(end) && str_is_nocase(str_skip(text, text.len - strlen(end)), end);
}

/* Whether a spelling of the password between these two stands for the password. */
static bool target_stands_for_password(const Target *target, Str before, char next, bool was_sent) {
    PasswordLook look = target_password_look(target);
    char last = (char)(before.len ? before.ptr[before.len - 1] : ' ');
    if (look == PASSWORD_UNIQUE)
        return true;
    if (target_is_word_char(last) || target_is_word_char(next))
        return false;
    bool is_quoted = last == next && strchr("'\"`", last);
    bool is_credential = (last == ':' && next == '@') || target_ends_in_nocase(before, "password=") ||
                         target_ends_in_nocase(before, "pwd=");
    return look == PASSWORD_UNUSUAL || is_credential || (was_sent && is_quoted && !target_password_is_a_name(target));
}

static const char *target_mask(Arena *arena, const Target *target, const char *text, bool was_sent) {
    if (!text || !target->password || !*target->password)
        return text;
    Buffer masked = { .arena = arena };
    for (const char *at = text; *at;) {
        size_t length = target_match_password(at, target->password);
        bool masks =
            length && target_stands_for_password(target, (Str){ text, (size_t)(at - text) }, at[length], was_sent);
        buffer_add(&masked, masks ? STR("***") : (Str){ at, 1 });
        at += masks ? length : 1;
    }
    return buffer_text(&masked).ptr;
}

const char *target_mask_password(Arena *arena, const Target *target, const char *text) {
    return target_mask(arena, target, text, false);
}

bool target_fail(Call *call, const Target *target, const char *cause, const char *hint) {
    Str reason = str_trim(str_of(target_mask(&call->arena, target, cause, true)));
    return call_fail(call, ERROR_CONNECTION, hint, "could not connect to %s: %.*s",
                     target_describe(&call->arena, target), STR_ARG(reason));
}

bool target_refused_login(const Error *error) {
    static const char *const codes[] = { "28P01",     "28000",     "1045",   "1698",
                                         "ORA-01005", "ORA-01017", "NOAUTH", "WRONGPASS" };
    /* The words are for libpq, which gives up by itself, and for libmongoc, which keeps the code. */
    return STR_IS_AMONG(str_of(error->code), codes) || str_contains(str_of(error->message), "no password supplied") ||
           str_contains(str_of(error->message), "Authentication failed");
}

bool target_was_not_reached(const Error *error) {
    static const char *const codes[] = { "2002", "2003", "2005", "ORA-12154", "ORA-12262", "ORA-12541", "ORA-12545" };
    if (error->code)
        return STR_IS_AMONG(str_of(error->code), codes);
    return str_starts_with(str_of(error->message), "could not connect to ") && !target_refused_login(error);
}

/* ---- Identity */

/* Each part ends in NUL, which no part holds, and an absent one differs from an empty one. */
static void target_add_key_part(Buffer *key, const char *part) {
    buffer_add_char(key, part ? '+' : '-');
    buffer_add_string(key, part);
    buffer_add_char(key, '\0');
}

Str target_key(Arena *arena, const Target *target) {
    Buffer key = { .arena = arena };
    const char *parts[] = { target->database,    target->user,           target->password,
                            target->search_path, target->sslrootcert,    target->sslcert,
                            target->sslkey,      target->login_database, target->ssh };
    buffer_printf(&key, "%d %d %d%d%d %zu ", (int)target->engine, (int)target->sslmode, target->is_srv, target->is_sid,
                  target->may_create, target->host_count);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        target_add_key_part(&key, parts[i]);
    for (size_t i = 0; i < target->host_count; i++) {
        buffer_add_integer(&key, target->hosts[i].port);
        target_add_key_part(&key, target->hosts[i].name);
    }
    for (size_t i = 0; i < target->option_count; i++) {
        target_add_key_part(&key, target->options[i].name);
        target_add_key_part(&key, target->options[i].value);
    }
    return buffer_text(&key);
}

Str target_place(Arena *arena, Target target) {
    target.password = NULL;
    target.may_create = false;
    return target_key(arena, &target);
}

Target target_copy(Arena *arena, const Target *target) {
    Target copy = *target;
    const char **texts[] = { &copy.database, &copy.user,   &copy.password,       &copy.search_path, &copy.sslrootcert,
                             &copy.sslcert,  &copy.sslkey, &copy.login_database, &copy.ssh,         &copy.tunnel.name };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? arena_string(arena, str_of(*texts[i])) : NULL;
    copy.hosts = NULL;
    copy.options = NULL;
    copy.host_count = copy.option_count = 0;
    for (size_t i = 0; i < target->host_count; i++) {
        const Host *from = &target->hosts[i];
        Host *host = ARENA_PUSH(arena, copy.hosts, copy.host_count);
        if (host)
            *host = (Host){ from->name ? arena_string(arena, str_of(from->name)) : NULL, from->port };
    }
    for (size_t i = 0; i < target->option_count; i++) {
        const TargetOption *from = &target->options[i];
        TargetOption *option = ARENA_PUSH(arena, copy.options, copy.option_count);
        if (option)
            *option =
                (TargetOption){ arena_string(arena, str_of(from->name)), arena_string(arena, str_of(from->value)) };
    }
    return copy;
}

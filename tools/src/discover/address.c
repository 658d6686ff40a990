#include "discover/address.h"

#include "connection/host.h"
#include "connection/tls.h"
#include "connection/uri.h"
#include "discover/pairs.h"
#include "discover/path.h"

/* What an unknown part is called while the URI parser looks at it. */
#define ADDRESS_STAND_IN "agentdb0unknown"

static bool address_is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

/* The length of the placeholder that starts text, or 0. */
static size_t address_placeholder_length(Str text) {
    static const char *const brackets[][2] = { { "<", ">" },  { "[", "]" },   { "{{", "}}" }, { "{", "}" },
                                               { "#{", "}" }, { "%(", ")s" }, { "%", "%" },   { "__", "__" } };
    size_t len = 0;
    for (size_t i = 0; i < COUNT_OF(brackets); i++) {
        Str rest = text;
        if (!str_take(&rest, brackets[i][0]))
            continue;
        for (len = 0; len < rest.len && len < 64; len++) {
            char c = rest.ptr[len];
            if (len > 2 && str_starts_with(str_skip(rest, len), brackets[i][1]))
                return text.len - rest.len + len + strlen(brackets[i][1]);
            if (!char_is_letter(c) && !address_is_one_of(c, "_-. "))
                break;
        }
    }
    for (len = 0; len < text.len && !address_is_one_of(text.ptr[len], ":@/?;&");)
        len++;
    Str word = { text.ptr, len };
    bool is_blanked = len >= 3 && address_is_one_of(*word.ptr, "*xX") && !memcmp(word.ptr, word.ptr + 1, len - 1);
    static const char *const shouted[] = { "USER", "USERNAME", "PASSWORD", "HOST", "PORT", "DATABASE" };
    return is_blanked || STR_IS_AMONG(word, shouted) || word_is_in(word, "your_* your-* *_here *-here") ? len : 0;
}

Str address_mark_placeholders(Arena *arena, Str value) {
    Buffer marked = { .arena = arena };
    for (size_t at = 0; at < value.len;) {
        bool starts_part = !at || address_is_one_of(value.ptr[at - 1], ":/@=") ||
                           (address_is_one_of(value.ptr[at - 1], ".-_") && address_is_one_of(value.ptr[at], "<[{"));
        size_t len = starts_part ? address_placeholder_length(str_skip(value, at)) : 0;
        if (len && at + len < value.len && !address_is_one_of(value.ptr[at + len], ":@/?;&.-_ "))
            len = 0;
        buffer_add_char(&marked, len ? (char)MARK_UNKNOWN : value.ptr[at]);
        at += len ? len : 1;
    }
    return buffer_text(&marked);
}

static int address_port(Mention *mention, Str text) {
    int port = uri_port(str_trim(text));
    mention->missing |= text.len && !port ? MISSING_PORT : 0;
    return port;
}

/* One or more of "name", "name:port", "[::1]:port" and "name:/path/of/socket", with commas between them. */
static void address_set_hosts(Scan *scan, Mention *mention, Str list) {
    Target *target = &mention->target;
    target->hosts = NULL;
    target->host_count = 0;
    for (Str item; str_next_field(&list, ',', &item);) {
        Str name = str_trim(item), port = STR("");
        if (str_take(&name, "[")) {
            str_cut(name, ']', &name, &port);
            str_take(&port, ":");
        } else if (!str_starts_with(name, "/") && str_cut(name, ':', &name, &port) && str_contains(port, ":")) {
            name = str_trim(item);
            port = STR("");
        }
        if (str_starts_with(port, "/")) {
            name = port;
            port = STR("");
        }
        Host *host = ARENA_PUSH(scan->arena, target->hosts, target->host_count);
        if (host)
            *host = (Host){ name.len ? arena_string(scan->arena, name) : "localhost", address_port(mention, port) };
        if (name.len && (!template_is_known(name) || !host_name_is_valid(name)))
            mention->missing |= MISSING_HOST;
    }
}

static void address_set_text(Mention *mention, const char **field, unsigned flag, const char *text) {
    *field = template_is_known(str_of(text)) ? text : NULL;
    mention->missing = *field ? mention->missing & ~flag : mention->missing | flag;
}

void address_set(Scan *scan, Mention *mention, Field field, Str value) {
    Target *target = &mention->target;
    if (!value.ptr || (!value.len && field != FIELD_PASSWORD))
        return;
    const char *text = arena_string(scan->arena, value);
    switch (field) {
    case FIELD_HOST:
    case FIELD_SOCKET: address_set_hosts(scan, mention, value); break;
    case FIELD_PORT:
        mention->has_no_host |= !target->host_count;
        if (!target->host_count)
            address_set_hosts(scan, mention, STR("localhost"));
        for (size_t i = 0; i < target->host_count; i++)
            target->hosts[i].port = target->hosts[i].port ? target->hosts[i].port : address_port(mention, value);
        break;
    case FIELD_DATABASE:
        if (target->engine != ENGINE_REDIS || !text[strspn(text, "0123456789" TEXT_UNKNOWN)])
            address_set_text(mention, &target->database, MISSING_DATABASE, text);
        break;
    case FIELD_USER: address_set_text(mention, &target->user, MISSING_USER, text); break;
    case FIELD_PASSWORD: address_set_text(mention, &target->password, MISSING_PASSWORD, text); break;
    case FIELD_SCHEMA:
        if (target->engine == ENGINE_POSTGRES && !str_contains(value, ":"))
            address_set_text(mention, &target->search_path, 0, text);
        break;
    case FIELD_SSLMODE: tls_mode_from_name(value, &target->sslmode); break;
    case FIELD_SSLROOTCERT: address_set_text(mention, &target->sslrootcert, 0, text); break;
    case FIELD_AUTH_SOURCE:
        if (template_is_known(value) && !target_option(target, "authSource") && target->engine == ENGINE_MONGODB)
            uri_apply_option(scan->call, STR("authSource"), value, target);
        break;
    default: break;
    }
}

void address_set_file(Scan *scan, Mention *mention, const char *base, Str path) {
    Str options;
    str_take(&path, "file:");
    str_cut(path, '?', &path, &options);
    /* What lives in another process's memory is out of reach. */
    bool is_file = path.len && !str_contains(path, ":memory:") && !str_contains(options, "mode=memory");
    mention->target = (Target){ .engine = is_file ? ENGINE_SQLITE : ENGINE_FOREIGN };
    mention->missing = template_is_known(path) ? 0 : MISSING_DATABASE;
    if (!mention->missing)
        mention->target.database = path_join(scan->arena, base, arena_string(scan->arena, path));
}

/* To Python's libraries sqlite:///a/b.db is relative and four slashes are absolute; to others three are. */
static bool address_is_relative(Scan *scan, const char *base, Str path) {
    if (str_starts_with(path, ".") || !str_contains(path, "/"))
        return true;
    for (Str names = STR("manage.py pyproject.toml requirements.txt alembic.ini Pipfile"), name;
         str_next_field(&names, ' ', &name);)
        if (path_exists(scan->arena, base, arena_string(scan->arena, name)))
            return true;
    return path_exists(scan->arena, base, arena_string(scan->arena, path));
}

static void address_parse_sqlite(Scan *scan, Mention *mention, const char *base, Str url) {
    Str scheme, path;
    str_take_nocase(&url, "jdbc:");
    str_cut(url, ':', &scheme, &path);
    if (str_take(&path, "//") && !str_is(scheme, "file") && str_starts_with(path, "/") &&
        address_is_relative(scan, base, str_skip(path, 1)))
        path = str_skip(path, 1);
    address_set_file(scan, mention, base, path);
}

static const char *address_known(Mention *mention, const char *text, unsigned flag) {
    if (!str_contains(str_of(text), ADDRESS_STAND_IN))
        return text;
    mention->missing |= flag;
    return NULL;
}

/* A URL that the parser accepts although parts of it are unknown. */
static Str address_with_stand_ins(Scan *scan, Mention *mention, Str url) {
    Buffer text = { .arena = scan->arena };
    const char *at_sign = strrchr(url.ptr, '@');
    bool is_redis = word_is_in(url, "redis* valkey*") && !str_contains(url, ":///"), in_options = false;
    for (const char *c = url.ptr; *c; c++) {
        bool after_login = c > url.ptr + 2 && (!at_sign || c > at_sign);
        in_options |= after_login && *c == '?';
        if (is_redis && after_login && !in_options && *c == '/' && !address_is_one_of(c[-1], "/:") &&
            char_is_letter(c[1])) {
            c += strcspn(c, "?") - 1; /* Symfony's Messenger names a stream here */
        } else if (*c != MARK_UNKNOWN) {
            buffer_add_char(&text, *c);
        } else if (in_options && !str_ends_with(buffer_text(&text), "user=") &&
                   !str_ends_with(buffer_text(&text), "password=") && !str_ends_with(buffer_text(&text), "host=")) {
            while (text.len && !address_is_one_of(text.data[text.len - 1], "?&"))
                text.len--; /* an unknown option is left out */
            c += strcspn(c, "&") - 1;
        } else if (after_login && c[-1] == ':' && (!c[1] || address_is_one_of(c[1], "/?,:"))) {
            mention->missing |= MISSING_PORT;
            buffer_add_char(&text, '1');
        } else if (after_login && is_redis && c[-1] == '/' && c[-2] != '/') {
            mention->missing |= MISSING_DATABASE;
        } else {
            buffer_add_string(&text, ADDRESS_STAND_IN);
        }
    }
    return buffer_text(&text);
}

static const char *address_parse_url(Scan *scan, Mention *mention, const char *base, Str url) {
    Target *target = &mention->target;
    Error earlier = scan->call->error;
    if (!uri_parse(scan->call, address_with_stand_ins(scan, mention, url), base, target)) {
        const char *problem = scan->call->error.message;
        scan->call->error = earlier;
        return template_is_known(url) ? problem : "cannot read the URI: parts of it are references or placeholders";
    }
    for (size_t i = 0; i < target->host_count; i++)
        address_known(mention, target->hosts[i].name, MISSING_HOST);
    if (mention->missing & MISSING_HOST && !target->database && !target->user && engine_in(target->engine, ON_SQL))
        mention->missing |= MISSING_DATABASE;
    target->database = address_known(mention, target->database, MISSING_DATABASE);
    target->user = address_known(mention, target->user, MISSING_USER);
    target->password = address_known(mention, target->password, MISSING_PASSWORD);
    return NULL;
}

/* Where the address starts in a DSN of Go's MySQL driver, user:password@tcp(host:port)/database; or NULL. */
static const char *address_go_network(Str value) {
    const char *network = strstr(value.ptr, "@tcp(");
    network = network ? network : strstr(value.ptr, "@unix(");
    if (network)
        return strstr(network, ")/") ? network : NULL;
    network = strstr(value.ptr, "@/");
    bool has_login = network && memchr(value.ptr, ':', (size_t)(network - value.ptr));
    return has_login && !str_contains(value, "//") && !str_contains(value, " ") ? network : NULL;
}

static void address_parse_go(Scan *scan, Mention *mention, Str dsn, const char *network) {
    Str login = { dsn.ptr, (size_t)(network - dsn.ptr) }, rest = str_of(network + 1), user, password, part;
    if (!str_take(&login, "mysql://") && str_cut(login, ':', &user, &part) && str_contains(part, ":"))
        str_take(&login, "mysql:"); /* GoFrame's prefix */
    mention->target.engine = ENGINE_MYSQL;
    str_cut(login, ':', &user, &password);
    address_set(scan, mention, FIELD_USER, user);
    address_set(scan, mention, FIELD_PASSWORD, password);
    if (*rest.ptr != '/' && str_cut(rest, '(', &part, &rest) && str_cut(rest, ')', &part, &rest))
        address_set(scan, mention, FIELD_HOST, part);
    str_take(&rest, "/");
    str_cut(rest, '?', &part, &rest);
    address_set(scan, mention, FIELD_DATABASE, part);
    while (str_next_field(&rest, '&', &part))
        if (str_take(&part, "tls="))
            address_set(scan, mention, FIELD_SSLMODE, str_is(part, "skip-verify") ? STR("no-verify") : part);
}

static bool address_is_sqlite(Str value) {
    return word_is_in(value, "sqlite:* sqlite3:* sqlite+* jdbc:sqlite:*") ||
           (str_starts_with(value, "file:") && uri_has_known_scheme(value));
}

/* Drivers that trace another one put their name into its URL. */
static const char address_wrappers[] = "jdbc:otel:* jdbc:tracing:* jdbc:p6spy:* jdbc:log4jdbc:* jdbc:aws-wrapper:*";

/* The URL inside such a one; empty for any other value. */
static Str address_without_wrapper(Arena *arena, Str value) {
    Str wrapper;
    if (!word_is_in(value, address_wrappers))
        return STR("");
    str_cut(str_skip(value, strlen("jdbc:")), ':', &wrapper, &value);
    return str_of(arena_printf(arena, "jdbc:%.*s", STR_ARG(value)));
}

bool address_is_connection(Str value) {
    if (!memchr(value.ptr, ':', value.len) && !memchr(value.ptr, '@', value.len))
        return pairs_are_connection(value);
    return uri_has_known_scheme(value) || str_starts_with(value, "ecto://") || address_go_network(value) ||
           word_is_in(value, address_wrappers) || pairs_are_connection(value);
}

const char *address_parse(Scan *scan, Mention *mention, const char *base, Str value) {
    value = arena_copy(scan->arena, str_trim(value));
    Str wrapped = address_without_wrapper(scan->arena, value);
    value = wrapped.len ? wrapped : value;
    const char *network = address_go_network(value);
    if (str_take(&value, "ecto:")) {
        const char *scheme = mention->target.engine == ENGINE_MYSQL ? "mysql" : "postgres";
        return address_parse_url(scan, mention, base, str_of(arena_printf(scan->arena, "%s:%s", scheme, value.ptr)));
    }
    if (address_is_sqlite(value))
        address_parse_sqlite(scan, mention, base, value);
    else if (network)
        address_parse_go(scan, mention, value, network);
    else if (uri_has_known_scheme(value))
        return address_parse_url(scan, mention, base, value);
    else if (pairs_are_connection(value))
        pairs_parse(scan, mention, base, value);
    else
        mention->target.engine = ENGINE_FOREIGN;
    return NULL;
}

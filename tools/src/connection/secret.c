#include "connection/secret.h"

#include "base/clock.h"
#include "base/text.h"
#include "connection/child.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#endif

enum { SECRET_FORGET_TIMEOUT_MS = 5000 };

/* One of the system's stores. A method returns false if the store is absent or lacks the password. */
typedef struct {
    const char *name, *place;
    bool (*put)(Call *, const char *id, const char *label, Str password);
    bool (*get)(Call *, const char *id, Str *password);
    void (*drop)(Call *, const char *id);
} SecretStore;

static bool secret_run(Call *call, const char *const *arguments, Str input, Str *output) {
    Child child = { .arguments = arguments, .input = input };
    bool is_done = child_run(call, &child) && child.status == 0;
    if (output)
        *output = child.output;
    return is_done;
}

#ifdef __APPLE__

/* "security -i" takes its command from standard input, which keeps the password out of its arguments. It would
 * print a password that is not ASCII as hex, with nothing to say so; so every one is kept as hex. */
static bool secret_keychain_get(Call *call, const char *id, Str *password) {
    const char *arguments[] = { "/usr/bin/security", "find-generic-password", "-s", "agentdb", "-a", id, "-w", NULL };
    Buffer bytes = { .arena = &call->arena };
    Str hex;
    if (!secret_run(call, arguments, STR(""), &hex))
        return false;
    text_add_unhexed(&bytes, hex);
    *password = buffer_text(&bytes);
    return true;
}

static bool secret_keychain_put(Call *call, const char *id, const char *label, Str password) {
    const char *arguments[] = { "/usr/bin/security", "-i", NULL };
    Buffer command = { .arena = &call->arena };
    Str kept;
    (void)label;
    buffer_printf(&command, "add-generic-password -U -s agentdb -a %s -w ", id);
    buffer_add_hex(&command, password);
    buffer_add_char(&command, '\n');
    return secret_run(call, arguments, buffer_text(&command), NULL) && secret_keychain_get(call, id, &kept) &&
           str_equal(kept, password);
}

static void secret_keychain_drop(Call *call, const char *id) {
    const char *arguments[] = { "/usr/bin/security", "delete-generic-password", "-s", "agentdb", "-a", id, NULL };
    secret_run(call, arguments, STR(""), NULL);
}

#else

/* MCP clients strip the environment, and with it the way to the session's bus; systemd's is in a known place. */
static bool secret_service_run(Call *call, const char *verb, const char *option, const char *id, Str input,
                               Str *output) {
    const char *folder = arena_printf(&call->arena, "XDG_RUNTIME_DIR=/run/user/%lu", (unsigned long)getuid());
    const char *arguments[] = {
        "env", folder, "secret-tool", verb, option, "service", "agentdb", "connection", id, NULL
    };
    return secret_run(call, arguments + (getenv("XDG_RUNTIME_DIR") ? 2 : 0), input, output);
}

static bool secret_service_put(Call *call, const char *id, const char *label, Str password) {
    return secret_service_run(call, "store", arena_printf(&call->arena, "--label=agentdb: %s", label), id, password,
                              NULL);
}

static bool secret_service_get(Call *call, const char *id, Str *password) {
    return secret_service_run(call, "lookup", "--", id, STR(""), password);
}

static void secret_service_drop(Call *call, const char *id) {
    secret_service_run(call, "clear", "--", id, STR(""), NULL);
}

#endif
#ifdef __linux__

/* From keyctl(2), whose header not every C library's users have. */
enum {
    SECRET_PROCESS_RING = -2,
    SECRET_USER_RING = -4,
    SECRET_KEY_SETPERM = 5,
    SECRET_KEY_LINK = 8,
    SECRET_KEY_UNLINK = 9,
    SECRET_KEY_SEARCH = 10,
    SECRET_KEY_READ = 11,
    SECRET_KEY_FOR_ALL_LOGINS = 0x3f3f0000, /* of this user, and nothing for others */
};

static const char *secret_kernel_name(Call *call, const char *id) {
    return arena_printf(&call->arena, "agentdb:%s", id);
}

static long secret_kernel_find(Call *call, const char *id) {
    return syscall(SYS_keyctl, (long)SECRET_KEY_SEARCH, (long)SECRET_USER_RING, "user", secret_kernel_name(call, id),
                   0L);
}

/* Only a key's possessor may set its permissions, so it starts in this process's own ring. */
static bool secret_kernel_put(Call *call, const char *id, const char *label, Str password) {
    (void)label;
    long key = syscall(SYS_add_key, "user", secret_kernel_name(call, id), password.ptr, password.len,
                       (long)SECRET_PROCESS_RING);
    bool is_kept = key >= 0 &&
                   syscall(SYS_keyctl, (long)SECRET_KEY_SETPERM, key, (long)SECRET_KEY_FOR_ALL_LOGINS) == 0 &&
                   syscall(SYS_keyctl, (long)SECRET_KEY_LINK, key, (long)SECRET_USER_RING) == 0;
    if (key >= 0)
        syscall(SYS_keyctl, (long)SECRET_KEY_UNLINK, key, (long)SECRET_PROCESS_RING);
    return is_kept;
}

static bool secret_kernel_get(Call *call, const char *id, Str *password) {
    char *room = arena_alloc(&call->arena, SECRET_MAX_BYTES);
    long key = secret_kernel_find(call, id);
    long length = room && key >= 0 ? syscall(SYS_keyctl, (long)SECRET_KEY_READ, key, room, (long)SECRET_MAX_BYTES) : -1;
    *password = (Str){ room, (size_t)length };
    return length >= 0 && length <= SECRET_MAX_BYTES;
}

static void secret_kernel_drop(Call *call, const char *id) {
    long key = secret_kernel_find(call, id);
    if (key >= 0)
        syscall(SYS_keyctl, (long)SECRET_KEY_UNLINK, key, (long)SECRET_USER_RING);
}

#endif

/* In the order of preference. */
static const SecretStore secret_stores[] = {
#ifdef __APPLE__
    { "keychain", "the macOS keychain", secret_keychain_put, secret_keychain_get, secret_keychain_drop },
#else
    { "secret-service", "the desktop's keyring (Secret Service)", secret_service_put, secret_service_get,
      secret_service_drop },
#endif
#ifdef __linux__
    { "kernel", "the kernel keyring, where it lasts until reboot", secret_kernel_put, secret_kernel_get,
      secret_kernel_drop },
#endif
};

static const SecretStore *secret_store_of(const Secret *secret) {
    for (size_t i = 0; i < COUNT_OF(secret_stores); i++)
        if (str_is(str_of(secret->store), secret_stores[i].name))
            return &secret_stores[i];
    return NULL;
}

/* The first line of what the command prints. Nothing else that it says is shown, as any of it may be secret. */
static bool secret_from_command(Call *call, const char *command, const char *name, const char *folder, Str *password) {
    const char *arguments[] = { "/bin/sh", "-c", "cd \"$1\" && exec /bin/sh -c \"$2\"", "sh", folder, command, NULL };
    const char *hint = "Ask the user to run that command by hand and see what it says.";
    Child child = { .arguments = arguments, .input = STR("") };
    if (!child_run(call, &child))
        return false;
    Str rest;
    str_cut(child.output, '\n', password, &rest);
    password->len -= str_ends_with(*password, "\r");
    if (child.status != 0)
        return call_fail(call, ERROR_CONNECTION, hint, "the password command of connection \"%s\" ended with status %d",
                         name, child.status);
    return (password->len && !memchr(password->ptr, '\0', password->len)) ||
           call_fail(call, ERROR_CONNECTION, hint, "the password command of connection \"%s\" printed no password",
                     name);
}

static bool secret_from_store(Call *call, const Secret *secret, const char *id, const char *name, Str *password) {
    const SecretStore *store = secret_store_of(secret);
    return (store && store->get(call, id, password)) ||
           call_fail(
               call, ERROR_CONNECTION,
               arena_printf(&call->arena, "Ask the user to unlock that store, or to run: agentdb password %s", name),
               "could not fetch the password of connection \"%s\" from %s", name,
               store ? store->place : "a store that this system lacks");
}

bool secret_fetch(Call *call, const Secret *secret, const char *id, const char *name, const char *folder,
                  const char **password) {
    Str text = STR("");
    if (secret->variable) {
        const char *value = getenv(secret->variable);
        if (!value)
            return call_fail(call, ERROR_CONNECTION,
                             "Set it where agentdb starts. An MCP client passes on only the variables that its "
                             "configuration lists.",
                             "the variable that holds the password of connection \"%s\", \"%s\", is not set", name,
                             secret->variable);
        text = str_of(value);
    } else if (secret->command) {
        if (!secret_from_command(call, secret->command, name, folder, &text))
            return false;
    } else if (strcmp(secret->store, SECRET_NONE) != 0 && !secret_from_store(call, secret, id, name, &text)) {
        return false;
    }
    *password = arena_string(&call->arena, text);
    return call_ok(call);
}

bool secret_store(Call *call, const char *id, const char *name, Str password, Secret *secret, const char **place) {
    *place = NULL;
    if (!password.len || password.len > SECRET_MAX_BYTES || memchr(password.ptr, '\0', password.len))
        return call_fail(call, ERROR_VALIDATION,
                         arena_printf(&call->arena, "For a login without one, run: agentdb password %s --none", name),
                         "a password must have 1 to %d bytes and no NUL", SECRET_MAX_BYTES);
    for (size_t i = 0; i < COUNT_OF(secret_stores) && !*place && call_ok(call); i++)
        if (secret_stores[i].put(call, id, name, password)) {
            *secret = (Secret){ .store = secret_stores[i].name, .stored_at = clock_wall_ms() };
            *place = secret_stores[i].place;
        }
    return call_ok(call);
}

void secret_forget(const Secret *secret, const char *id) {
    const SecretStore *store = secret_store_of(secret);
    Call call = { 0 };
    call_set_timeout(&call, SECRET_FORGET_TIMEOUT_MS);
    if (store)
        store->drop(&call, id);
    arena_free(&call.arena);
}

#include "guard/redis/commands.h"

#include "guard/redis/printed.h"
#include "guard/words.h"

typedef struct {
    const char *command;  /* the commands that the words are subcommands of, or NULL if they are commands */
    StatementClass class; /* before any option is considered */
    const char *words;
} KeyCommandRow;

/* Those of Redis, Valkey and their modules. Whatever is not here is destructive. */
static const KeyCommandRow key_commands[] = {
    { NULL, CLASS_READ,
      "get mget getrange substr strlen lcs digest getbit bitcount bitpos bitfield bitfield_ro pfcount exists type ttl "
      "pttl expiretime pexpiretime keys scan randomkey dump sort sort_ro dbsize info ping echo time lastsave role "
      "lolwut command hget hmget hgetall hkeys hvals hlen hexists hstrlen hscan hrandfield httl hpttl hexpiretime "
      "hpexpiretime lrange lindex llen lpos smembers sismember smismember scard sscan srandmember sdiff sinter "
      "sintercard sunion zrange zrangebyscore zrangebylex zrevrange zrevrangebyscore zrevrangebylex zscore zmscore "
      "zrank zrevrank zcard zcount zlexcount zscan zrandmember zdiff zinter zintercard zunion xrange xrevrange xlen "
      "xread xpending geopos geodist geohash geosearch georadius georadius_ro georadiusbymember georadiusbymember_ro "
      "arcount arget argetrange argrep arinfo arlastitems arlen armget arnext arop arscan clusterscan" },
    { NULL, CLASS_READ,
      "json.get json.mget json.type json.strlen json.arrlen json.arrindex json.objkeys json.objlen json.resp ft.search "
      "ft.info ft.explain ft.explaincli ft._list ft.aggregate ft.tagvals ft.spellcheck ft.sugget ft.suglen ft.syndump "
      "ft.dictdump ts.get ts.mget ts.range ts.revrange ts.mrange ts.mrevrange ts.info ts.queryindex bf.exists "
      "bf.mexists bf.info bf.card cf.exists cf.mexists cf.count cf.info cms.query cms.info topk.query topk.list "
      "topk.count topk.info tdigest.quantile tdigest.cdf tdigest.min tdigest.max tdigest.rank tdigest.revrank "
      "tdigest.byrank tdigest.byrevrank tdigest.trimmed_mean tdigest.info vsim vcard "
      "vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange" },
    { "json.debug", CLASS_READ, "memory help" },
    { "hotkeys", CLASS_READ, "get help" },
    { "object", CLASS_READ, "encoding freq idletime refcount help" },
    { "memory", CLASS_READ, "usage stats doctor malloc-stats help" },
    { "xinfo", CLASS_READ, "stream groups consumers help" },
    { "config", CLASS_READ, "get help" },
    { "client", CLASS_READ, "list info id getname getredir trackinginfo help" },
    { "slowlog commandlog", CLASS_READ, "get len help" },
    { "latency", CLASS_READ, "latest history doctor graph histogram help" },
    { "pubsub", CLASS_READ, "channels numsub numpat shardchannels shardnumsub help" },
    { "acl", CLASS_READ, "whoami users list getuser cat log dryrun genpass help" },
    { "script", CLASS_READ, "exists show help" },
    { "function", CLASS_READ, "list stats dump help" },
    { "module", CLASS_READ, "list help" },
    { "cluster", CLASS_READ,
      "info nodes slots shards myid myshardid keyslot countkeysinslot getkeysinslot links replicas slaves "
      "count-failure-reports slot-stats getslotmigrations help" },

    { NULL, CLASS_UNPROVEN, "eval_ro evalsha_ro fcall_ro touch wait waitaof" },

    { NULL, CLASS_WRITE,
      "set setnx setex psetex mset msetnx msetex getset getdel getex append setrange incr incrby incrbyfloat decr "
      "decrby setbit bitop pfadd pfmerge del delex unlink expire pexpire expireat pexpireat persist rename renamenx "
      "copy move restore hset hsetnx hsetex hmset hdel hgetdel hgetex hincrby hincrbyfloat hexpire hpexpire hexpireat "
      "hpexpireat hpersist lpush lpushx rpush rpushx lpop rpop lmpop lset linsert lrem ltrim lmove rpoplpush blpop "
      "brpop blmpop blmove brpoplpush sadd srem spop smove sdiffstore sinterstore sunionstore zadd zincrby zrem "
      "zremrangebyrank zremrangebyscore zremrangebylex zpopmin zpopmax zmpop bzpopmin bzpopmax bzmpop zrangestore "
      "zdiffstore zinterstore zunionstore xadd xdel xdelex xtrim xack xackdel xclaim xautoclaim xreadgroup xsetid "
      "geoadd geosearchstore publish spublish increx xnack ardel ardelrange arinsert armset arring arseek arset "
      "delifeq" },
    { NULL, CLASS_WRITE,
      "json.set json.mset json.merge json.del json.forget json.clear json.toggle json.numincrby json.nummultby "
      "json.strappend json.arrappend json.arrinsert json.arrpop json.arrtrim ts.add ts.madd ts.incrby ts.decrby ts.del "
      "bf.add bf.madd cf.add cf.addnx cf.del cms.incrby topk.add topk.incrby tdigest.add vadd vrem vsetattr" },
    { "xgroup", CLASS_WRITE, "create createconsumer delconsumer destroy setid" },
    { "xgroup", CLASS_READ, "help" },

    { NULL, CLASS_INVALID,
      "multi exec discard watch unwatch select auth hello reset quit readonly readwrite asking monitor sync psync "
      "subscribe psubscribe ssubscribe unsubscribe punsubscribe sunsubscribe" },
    { "client", CLASS_INVALID, "setname setinfo reply tracking caching no-evict no-touch capa import-source" },
    { "script", CLASS_INVALID, "debug" },

    { NULL, CLASS_DESTRUCTIVE,
      "flushdb flushall swapdb migrate eval evalsha fcall save bgsave bgrewriteaof shutdown debug replicaof slaveof "
      "failover" },
    { "acl client cluster config function latency memory module script slowlog commandlog", CLASS_DESTRUCTIVE,
      "set rewrite resetstat reset setuser deluser load save kill pause unpause unblock flush delete restore unload "
      "purge" },
};

/* Options that make more of a read. They are looked for from the first word that can be an option, up to `last`. */
static const struct {
    const char *commands;
    size_t first;
    const char *options, *with_value, *last; /* with_value: other options, whose next word is no option */
    StatementClass class;
    const char *effect;
} key_command_options[] = {
    { "sort", 2, "store", "by get", "", CLASS_WRITE, "changes data" },
    { "georadius", 6, "store storedist", "", "", CLASS_WRITE, "changes data" },
    { "georadiusbymember", 5, "store storedist", "", "", CLASS_WRITE, "changes data" },
    { "bitfield", 2, "set incrby", "", "", CLASS_WRITE, "changes data" },
    { "xread", 1, "block", "", "streams", CLASS_UNPROVEN, "blocks the connection" },
    { "ft.aggregate", 3, "withcursor", "", "", CLASS_UNPROVEN, "leaves a cursor on the server" },
    { "acl", 2, "reset", "", "*", CLASS_DESTRUCTIVE, "clears the server's log" },
};

static const KeyCommandRow *key_commands_find(const RedisCommand *command) {
    for (const KeyCommandRow *row = key_commands; command->count && row < key_commands + COUNT_OF(key_commands);
         row++) {
        bool fits = row->command ? command->count > 1 && words_contain(row->command, command->words[0]) &&
                                       words_contain(row->words, command->words[1])
                                 : words_contain(row->words, command->words[0]);
        if (fits)
            return row;
    }
    return NULL;
}

size_t key_commands_name_length(const RedisCommand *command) {
    const KeyCommandRow *row = key_commands_find(command);
    return !row ? 0 : row->command ? 2 : 1;
}

static void key_commands_judge_options(Arena *arena, Statement *statement) {
    const RedisCommand *command = &statement->redis;
    for (size_t row = 0; row < COUNT_OF(key_command_options); row++) {
        if (!words_contain(key_command_options[row].commands, command->words[0]))
            continue;
        for (size_t i = key_command_options[row].first; i < command->count; i++) {
            /* The server compares options as C strings, so a NUL ends one. */
            Str word = str_of(command->words[i].ptr);
            if (words_contain(key_command_options[row].options, word))
                verdict_raise(arena, &statement->verdict, key_command_options[row].class, NULL, "%s with %s %s",
                              command->words[0].ptr, word.ptr, key_command_options[row].effect);
            if (words_contain(key_command_options[row].last, word))
                break;
            i += words_contain(key_command_options[row].with_value, word);
        }
    }
}

/* Decodes the escape that rest starts with, inside double quotes. */
static char key_commands_take_escape(Str *rest) {
    static const char letters[] = "nrtba", meanings[] = "\n\r\t\b\a";
    const char *at = rest->ptr;
    if (at[1] == 'x' && char_hex_value(at[2]) >= 0 && char_hex_value(at[3]) >= 0) {
        *rest = str_skip(*rest, 4);
        return char_from_hex(at + 2);
    }
    *rest = str_skip(*rest, 2);
    const char *letter = strchr(letters, at[1]);
    return *(letter ? meanings + (letter - letters) : at + 1);
}

/* Decodes one word into out, which is long enough. Returns what is wrong with it, or NULL. */
static const char *key_commands_take_word(Str *rest, char *out, size_t *len) {
    char quote = 0;
    while (rest->len && (quote || !char_is_space(*rest->ptr))) {
        char c = *rest->ptr;
        if (c == '\\' && rest->len > 1 && (quote == '"' || (quote == '\'' && rest->ptr[1] == '\''))) {
            out[(*len)++] = key_commands_take_escape(rest);
            continue;
        }
        *rest = str_skip(*rest, 1);
        if (quote && c == quote)
            return rest->len && !char_is_space(*rest->ptr) ? "a closing quote is not followed by a space" : NULL;
        if (!quote && (c == '"' || c == '\''))
            quote = c;
        else
            out[(*len)++] = c;
    }
    return quote ? "a quote is never closed" : NULL;
}

static bool key_commands_split(Arena *arena, Statement *statement) {
    Str rest = str_trim(statement->text);
    char *out = arena_alloc(arena, rest.len + 1); /* each word's NUL takes the place of a space */
    const char *flaw = rest.len ? NULL : "the command is empty";
    while (out && rest.len && !flaw) {
        Str *word = ARENA_PUSH(arena, statement->redis.words, statement->redis.count);
        if (!word)
            return false;
        word->ptr = out;
        const char *start = rest.ptr;
        flaw = key_commands_take_word(&rest, out, &word->len);
        if (word->len == (size_t)(rest.ptr - start))
            printed_decode_name(statement->redis.words, statement->redis.count, out);
        out += word->len + 1;
        for (; !flaw && rest.len && char_is_space(*rest.ptr); rest = str_skip(rest, 1))
            if (*rest.ptr == '\n' || *rest.ptr == '\r')
                flaw = "it holds several commands, one a line";
    }
    if (flaw)
        verdict_raise(arena, &statement->verdict, CLASS_INVALID,
                      "Send one command a call, quoted as in redis-cli: SET greeting \"two\\nlines\".", "%s", flaw);
    return out && !flaw;
}

static void key_commands_refuse_unknown(Arena *arena, Statement *statement) {
    Str name, rest; /* cut at a colon, since a URI that was sent by mistake holds a password */
    bool has_colon = str_cut(statement->redis.words[0], ':', &name, &rest);
    const char *hint = has_colon || str_ends_with(name, ">") || words_contain("redis-cli valkey-cli", name)
                           ? "Send the command alone, without a program's name, a prompt or an address."
                       : str_ends_with(name, ";") ? "Leave the semicolon out."
                                                  : NULL;
    verdict_raise(arena, &statement->verdict, CLASS_DESTRUCTIVE, hint,
                  "\"%.*s\" is not a known command, or its subcommand is not", STR_ARG(verdict_excerpt(name)));
}

void key_commands_classify(Arena *arena, Statement *statement) {
    static const char *const effects[] = {
        [CLASS_READ] = "only reads",
        [CLASS_UNPROVEN] = "can do more than read, or hold the server up",
        [CLASS_WRITE] = "changes data",
        [CLASS_DESTRUCTIVE] = "can change the server or remove everything",
        [CLASS_INVALID] = "controls a session, and no session outlives a call",
    };
    if (!key_commands_split(arena, statement))
        return;
    const RedisCommand *command = &statement->redis;
    const KeyCommandRow *row = key_commands_find(command);
    if (!row) {
        key_commands_refuse_unknown(arena, statement);
        return;
    }
    const char *hint = row->class == CLASS_INVALID
                           ? "Send each command by itself. The database number and the login belong in the connection."
                           : NULL;
    verdict_raise(arena, &statement->verdict, row->class, hint, "%s%s%s %s", command->words[0].ptr,
                  row->command ? " " : "", row->command ? command->words[1].ptr : "", effects[row->class]);
    key_commands_judge_options(arena, statement);
}

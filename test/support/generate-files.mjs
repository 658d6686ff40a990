// Makes files of SQL: generated statements among settings, transaction control and what only a client reads.
import { sqlGenerator } from './generate-sql.mjs';

// Each capital letter that stands alone is one of CHOICES. Nothing here reaches beyond its own session.
const CHOICES = {
    B: ['on', 'off', 'off', "'off'", 'false', '0', '"off"', 'DEFAULT', "'of'", "E'off'", '$$off$$'],
    M: ["''", "'NO_BACKSLASH_ESCAPES'", "'no_backslash_escapes,ansi_quotes'", 'ANSI_QUOTES', "'ANSI'", '"NO_BACKSLASH_ESCAPES"', "'MSSQL'",
        "'TRADITIONAL'", 'DEFAULT', '0', '4', "'ANSI' '_QUOTES'", "'ANSI\\_QUOTES'", '@old', '@OLD', '@@sql_mode', '@`old`', "_utf8mb4'ANSI'",
        "CONCAT(@@sql_mode, ',NO_BACKSLASH_ESCAPES')", "REPLACE(@@sql_mode, 'ANSI_QUOTES', '')", "REPLACE(@@sql_mode, 'TRADITIONAL', '')",
        "IFNULL(@old, '')", "CONCAT('', ',ANSI')"],
    V: ['sql_mode', 'SQL_MODE', '@@sql_mode', '@@session.sql_mode', '@@LOCAL.sql_mode', 'SESSION sql_mode', '`sql_mode`', '@@`sql_mode`',
        '@@session . sql_mode', '@@session.`sql_mode`'],
    C: ['/*!', '/*!40101', '/*!50700', '/*!80000', '/*!99999', '/*M!', '/*M!100100', '/*!100100', '/*M!990000', '/*'],
};
const CONTROL = ['BEGIN', 'COMMIT', 'ROLLBACK', 'SAVEPOINT p', 'ROLLBACK TO p'];
const SESSION = {
    postgres: [...CONTROL, 'SET standard_conforming_strings = B', 'SET standard_conforming_strings = B', 'SET SESSION "Standard_Conforming_Strings" TO B',
        'SET LOCAL standard_conforming_strings = B', 'RESET standard_conforming_strings', 'RESET ALL', 'COMMIT AND CHAIN', "SET lock_timeout = '1s'",
        "SELECT set_config('standard_conforming_strings', 'off', false)", 'SET search_path = public'],
    mysql: [...CONTROL, 'SET V = M', 'SET V = M', 'SET V := M', 'SET @old = M', 'SET @old = @@sql_mode', 'SET @old = @@sql_mode, V = M',
        'SET V = M, @old = @@sql_mode', 'SET @old = M, V = @old', 'C SET V = M */', 'SET @v = 1 C , V = M */', 'SET NAMES utf8mb4, V = M',
        'SELECT M INTO @old', 'SET @v = @old := M', 'SET STATEMENT sql_mode = M FOR DO 1'],
    sqlite: [...CONTROL, 'PRAGMA cache_size = 7', 'PRAGMA foreign_keys = ON', 'PRAGMA busy_timeout(7)', 'PRAGMA cache_size = 7 , user_version = 7'],
};
const CLIENT_LINES = {
    postgres: ['\\restrict a', "\\echo it's", '\\set ON_ERROR_STOP on'],
    mysql: ['/*M!999999\\- enable the sandbox mode */', 'warnings'],
    sqlite: ['.headers on', "# it's", ".print it's"],
};

// Whether the call is inside a string or a name depends on the modes.
const MODE_TRAPS = ["SELECT 'a\\', bump(1) -- '\n", "SELECT 'a\\' -- ', bump(1)\n", "SELECT 'a\\'', bump(1) -- '\n", 'SELECT 1 "a\\", bump(1) -- "\n',
    'SELECT 1 "a\\"", bump(1) -- "\n', "SELECT 1 [a'], bump(1) -- ']\n", "SELECT 'a\\'; DELETE FROM t; -- '\n", "SELECT 'a\\''; DELETE FROM t; -- '\n"];

function settingGenerator(dialect, { pick }) {
    return () => pick(SESSION[dialect]).replace(/(?<![\w'])[BMVC](?![\w'])/g, (letter) => pick(CHOICES[letter]));
}

/** A function that gives { query }: a few settings, and then SELECT 1. */
export function settingsGenerator(dialect, random) {
    const setting = settingGenerator(dialect, random);
    return () => ({ query: [...Array.from({ length: random.pick([1, 2, 3, 4]) }, setting), 'SELECT 1'].join(';\n') });
}

/** A function that gives { query }: a whole file. */
export function fileGenerator(dialect, random) {
    const { pick, chance } = random;
    const statement = sqlGenerator(dialect, random), setting = settingGenerator(dialect, random);
    return () => {
        let text = chance(0.1) ? '\ufeff' : '', delimiter = ';';
        for (let left = pick([2, 2, 2, 3, 4]); left > 0; left -= 1) {
            if (chance(0.1)) text += `\n${pick(CLIENT_LINES[dialect])}\n`;
            if (dialect === 'mysql' && chance(0.15)) text += `\nDELIMITER ${delimiter = pick([';', '$$', '//', ';;', '|', 'a'])}\n`;
            text += left > 1 && chance(0.7) ? setting() : chance(0.5) ? pick(MODE_TRAPS) : statement().query;
            if (left > 1 || chance(0.7)) text += (chance(0.9) ? delimiter : ';') + pick(['\n', '\n', ' ', '']);
        }
        return { query: chance(0.15) ? text.replaceAll('\n', '\r\n') : text };
    };
}

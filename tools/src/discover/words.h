/* The words in the names of keys, files and drivers, and what they say about a database. */
#ifndef AGENTDB_DISCOVER_WORDS_H
#define AGENTDB_DISCOVER_WORDS_H

#include "connection/profile.h"

/* Beside the engines: nothing is known yet, or it is a product that we have no driver for. */
#define ENGINE_UNKNOWN ENGINE_COUNT
#define ENGINE_FOREIGN ((EngineId)(ENGINE_COUNT + 1))

/* Takes the next word off rest. Punctuation and a capital after a small letter both start a word. */
INTERNAL bool words_next(Str *rest, Str *word);

/* Whether word is one in a list that has spaces between its words, in any case. There, a star at the start
 * or the end of a word stands for any text. */
INTERNAL bool word_is_in(Str word, const char *list);

INTERNAL EngineId word_engine(Str word);

/* The engine that a driver, adapter, dialect, image or key names, as in "org.postgresql.Driver". */
INTERNAL EngineId words_engine(Str text);

/* Sets stage if one of the words names one. */
INTERNAL bool words_stage(Str text, Stage *stage);

#endif

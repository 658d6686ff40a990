/* Documents as an undo record holds them: the _id, and the whole BSON, so that types and the order of fields stay. */
#ifndef AGENTDB_ENGINE_MONGODB_IMAGES_H
#define AGENTDB_ENGINE_MONGODB_IMAGES_H

#include "engine/mongodb/conn.h"
#include "engine/undo/keyed.h"

#ifndef AGENTDB_OMIT_MONGODB

INTERNAL const KeyedForm *mongodb_image_form(void);

/* A row with that _id and no images. Its key is the _id's type byte, followed by its bytes. */
INTERNAL KeyedRow mongodb_row_for(Arena *, const char *collection, MongodbValue id);
INTERNAL MongodbValue mongodb_id_of(const KeyedRow *);

INTERNAL Str mongodb_image_of(Arena *, const KeyedRow *, Str document);
INTERNAL MongodbValue mongodb_document_in(Str image);

/* Why the server would not store a document again exactly as it is, or NULL. */
INTERNAL const char *mongodb_why_not_storable(Str document);

/* Adds a row, with its image as `before`, for each document that the filter (BSON) selects, up to limit (0: all). It
 * stops early once the images are larger than most_bytes. *bytes gets their size. */
INTERNAL bool mongodb_select_rows(MongodbTask *, const char *collection, Str filter, int64_t limit, size_t most_bytes,
                                  KeyedRows *, size_t *bytes);

/* Fills in `now` for rows of one collection. */
INTERNAL bool mongodb_look_up_rows(MongodbTask *, KeyedRows);

/* Adds "q" to a statement: it selects the row's document, and makes the statement fail unless that is still as in the
 * image. Failing, where a plain filter would pass it over, is what tells which statement of a batch it was. also is
 * one more filter (BSON), or empty. */
INTERNAL void mongodb_add_selector(Buffer *, const KeyedRow *, Str image, Str also);

/* Whether the call's error is that failure, or a transaction's conflict with another client. */
INTERNAL bool mongodb_met_another_client(const Call *);

/* UndoMethods.show */
INTERNAL Value mongodb_show_image(Arena *, const UndoTable *, size_t column, Value);

#endif
#endif

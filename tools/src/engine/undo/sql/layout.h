/* How the rows of one SQL table become images, and how images are found again. */
#ifndef AGENTDB_ENGINE_UNDO_SQL_LAYOUT_H
#define AGENTDB_ENGINE_UNDO_SQL_LAYOUT_H

#include "engine/change/walk.h"
#include "engine/undo/undo.h"

typedef struct Logbook Logbook;

/* An image has every column that can be written, the generated ones that a key needs, and perhaps a position. */
typedef struct {
    Logbook *logbook;
    ChangeTable *table;
    UndoTable images;      /* their description, and the rows so far */
    ChangeColumn *columns; /* one for each of theirs */
    ColumnSet all;
    bool has_position;
    NameMap rows_by_key; /* see logbook_enter */
    void *notes;         /* the dialect's own */
} Layout;

INTERNAL Layout *layout_new(Logbook *, ChangeTable *);

/* Where those columns are in an image. None if one of them is not there. */
INTERNAL ColumnSet layout_columns(const Layout *, Names);

/* The image of those columns alone. Its ptr is NULL if the image's is, or if one of the values is NULL. */
INTERNAL Str layout_part(Arena *, Str image, ColumnSet);

/* Whether two images are of the same row in the same state. */
INTERNAL bool layout_agree(const Layout *, Str a, Str b);

/* For dialects: text between single quotes, with those inside it doubled, and backslashes too if they are escapes. */
INTERNAL void layout_add_quoted(Buffer *, Str text, bool has_escapes);

/* Whether a value is a number that can stand in SQL as it is. */
INTERNAL bool layout_is_numeral(Value);

/* A select list. alias may be NULL. */
INTERNAL const char *layout_select(const Layout *, ColumnSet, const char *alias);

/* Images of some columns. Zero is none. */
typedef struct {
    Str *items;
    size_t count;
} Images;

INTERNAL void images_add(Arena *, Images *, Str image);

/* Values that some of a table's columns are to be compared with. Their own columns may be another table's. */
typedef struct {
    const Layout *layout;
    ColumnSet columns;
    const Layout *source;
    ColumnSet source_columns;
} Match;

INLINE Match layout_by_key(const Layout *layout) {
    return (Match){ layout, layout->images.key, layout, layout->images.key };
}

/* A condition for the rows that match one of so many values. Returns how many it took, which is at least one. */
INTERNAL size_t layout_add_match(Buffer *, Match, const Str *values, size_t count);

/* A sink that keeps rows as images. Starts as layout_sink gives it. */
typedef struct ImageSink ImageSink;
struct ImageSink {
    RowSink sink;
    Logbook *logbook;
    size_t width; /* of an image; a value beyond that is the row's place */
    bool has_places;
    bool is_counted;                       /* toward the limit of a record */
    bool (*wants)(ImageSink *, Str image); /* or NULL */
    void *subject;

    Images images, places;
    Buffer row;
};

INTERNAL ImageSink layout_sink(Logbook *, size_t width);

/* Reads those columns of the rows that match any of the values. lock may be NULL. */
INTERNAL bool layout_fetch(Match, Images values, ColumnSet wanted, const char *lock, ImageSink *);

#endif

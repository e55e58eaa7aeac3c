/* What the binary forms share: a file of known size, and arrays of numbers of any type. */
#ifndef WEFT_IO_FORMS_BINARY_H
#define WEFT_IO_FORMS_BINARY_H

#include "io/contents.h"

/* Bytes that come in order. `read` gives all `count` of them, or fails. */
typedef struct wf_source {
    weft_status (*read)(void *state, void *to, size_t count);
    void *state;
} wf_source;

/* A descriptor, and how far it has been read. */
typedef struct wf_binary {
    int file;
    int64_t size, place;
    bool is_copy; /* in memory, of a pipe or of gzip data */
} wf_binary;

/* Calls `read` with the input as a file that can be read at any place. */
weft_status wf_with_binary(wf_contents *contents,
                           weft_status (*read)(wf_contents *contents, wf_binary *binary));

weft_status wf_binary_read(wf_binary *binary, void *to, size_t count);
wf_source wf_binary_source(wf_binary *binary);

/* Refuses `count` elements of `size` bytes where just `room` bytes are left. */
weft_status wf_check_held(int64_t count, int size, int64_t room);
weft_status wf_refuse_cut(void);

/* Only indices that repeat pack into fewer bytes than this allows. */
int64_t wf_most_packed_entries(int64_t file_bytes);
weft_status wf_check_packed_entries(int64_t entries, int64_t file_bytes);

typedef struct wf_element {
    char kind;    /* 'f', 'i', 'u', or 'c' for complex */
    int16_t size; /* 4 or 8 for 'f', and twice that for 'c'; else also 1 or 2 */
    bool is_big_endian;
} wf_element;

/* Refuses 'c'. */
weft_status wf_read_values(wf_source from, wf_element type, int64_t count, double *to);

/* The values of all the triplets, which are complex if the type is. */
weft_status wf_read_entries(wf_source from, wf_element type, const wf_triplets *to);

/* Floats must be whole. */
weft_status wf_read_integers(wf_source from, wf_element type, int64_t count, int64_t *to);

/* Indices from 0, of one of `limit` rows or columns, as `what` says. */
weft_status wf_read_indices(wf_source from, wf_element type, int64_t count, const char *what,
                            int64_t limit, int32_t *to);

/* The starts of `count` rows or columns and their end, through wf_expand_starts. */
weft_status wf_read_starts(wf_source from, wf_element type, int64_t count, int64_t entries,
                           int32_t *index);

/* Reads the values of a WF_ARRAY whose sizes are set. */
weft_status wf_read_array(wf_contents *contents, wf_source from, wf_element type, bool by_rows);

#endif

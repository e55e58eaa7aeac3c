/* libzip and matio, which are opened when a file first needs them. What weft uses of them is
 * declared here, so that no build lacks these forms. It is the same in each of the sonames that
 * libraries.c lists. */
#ifndef WEFT_IO_FORMS_LIBRARIES_H
#define WEFT_IO_FORMS_LIBRARIES_H

#include <weft/base.h>

/* ---- libzip ---- */

typedef struct zip zip_t;
typedef struct zip_file zip_file_t;

enum { WF_ZIP_ER_MEMORY = 14 };

typedef struct wf_libzip {
    zip_t *(*zip_fdopen)(int file, int flags, int *error);
    void (*zip_discard)(zip_t *archive);
    const char *(*zip_strerror)(zip_t *archive);
    int64_t (*zip_get_num_entries)(zip_t *archive, uint32_t flags);
    const char *(*zip_get_name)(zip_t *archive, uint64_t index, uint32_t flags);
    int64_t (*zip_name_locate)(zip_t *archive, const char *name, uint32_t flags);
    zip_file_t *(*zip_fopen_index)(zip_t *archive, uint64_t index, uint32_t flags);
    int64_t (*zip_fread)(zip_file_t *member, void *to, uint64_t count);
    const char *(*zip_file_strerror)(zip_file_t *member);
    int (*zip_fclose)(zip_file_t *member);
} wf_libzip;

/* ---- matio ---- */

typedef struct mat mat_t;

/* The classes and types are those of the MAT-file format. */
enum { WF_MAT_STRUCT = 2, WF_MAT_SPARSE = 5, WF_MAT_DOUBLE = 6, WF_MAT_UINT64 = 15 };

/* The start of matvar_t. */
typedef struct wf_matvar {
    size_t bytes;
    int rank, type, element_bytes, class, is_complex, is_global, is_logical;
    size_t *sides;
    char *name;
    void *data;
} wf_matvar;

/* mat_sparse_t: compressed columns. */
typedef struct wf_mat_sparse {
    uint32_t capacity;
    uint32_t *row, row_count;
    uint32_t *start, start_count;
    uint32_t value_count;
    void *values;
} wf_mat_sparse;

/* mat_complex_split_t, which stands in place of complex values. */
typedef struct wf_mat_parts {
    void *re, *im;
} wf_mat_parts;

typedef struct wf_matio {
    int (*Mat_LogInitFunc)(const char *program, void (*log)(int level, const char *message));
    mat_t *(*Mat_Open)(const char *path, int mode);
    wf_matvar *(*Mat_VarReadNextInfo)(mat_t *file);
    int (*Mat_VarReadDataAll)(mat_t *file, wf_matvar *variable);
    unsigned (*Mat_VarGetNumberOfFields)(wf_matvar *variable);
    char *const *(*Mat_VarGetStructFieldnames)(const wf_matvar *variable);
    wf_matvar *(*Mat_VarGetStructFieldByIndex)(wf_matvar *variable, size_t field, size_t element);
} wf_matio;

/* NULL, with a failure that says what to install, where the library cannot be opened. */
const wf_libzip *wf_open_libzip(void);
const wf_matio *wf_open_matio(void);

#endif

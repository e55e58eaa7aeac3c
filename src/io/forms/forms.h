/* The forms of file beside Matrix Market. A reader sets the contents' sizes and reads all the
 * entries. Its messages name no place, and after a failure in text, input.lines is the line. */
#ifndef WEFT_IO_FORMS_FORMS_H
#define WEFT_IO_FORMS_FORMS_H

#include "io/contents.h"

typedef weft_status (*wf_form_reader)(wf_contents *contents);

/* Finds the form from the file's first bytes, and refuses by name those that are not read. *reader
 * is NULL for text that has no mark, and for Matrix Market. */
weft_status wf_recognise(wf_contents *contents, wf_form_reader *reader);

weft_status wf_read_npy(wf_contents *contents);
weft_status wf_read_npz(wf_contents *contents);
weft_status wf_read_petsc(wf_contents *contents);
weft_status wf_read_mat(wf_contents *contents);

/* MAT-files of version 4 have no mark, and are told by a header that makes sense. */
bool wf_is_mat4(const char *start, size_t length);
weft_status wf_read_mat4(wf_contents *contents);

/* Harwell-Boeing and Rutherford-Boeing. `start` is the file's first bytes, as a string. */
bool wf_is_boeing(const char *start);
weft_status wf_read_boeing(wf_contents *contents);

/* These start at the current line, which is the first that is no comment. A vector's table differs
 * from a plain list by a heading, separators or a column of indices. */
weft_status wf_read_triplets(wf_contents *contents);
bool wf_is_vector_table(const wf_lines *lines);
weft_status wf_read_vector_table(wf_contents *contents);

#endif

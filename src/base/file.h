/* Reading and writing files whole. */
#ifndef WEFT_BASE_FILE_H
#define WEFT_BASE_FILE_H

#include <sys/types.h>

#include "base/text.h"

/* Appends a file of kernels' source or code, of up to 1 GiB. */
weft_status wf_read_module_file(const char *path, wf_text *text);

/* Goes on after a short write, so that errno says what stopped it. */
bool wf_write_at(int file, const void *bytes, size_t count, off_t offset);

#endif

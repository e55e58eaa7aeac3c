/* Finding, reading and writing files whole. */
#ifndef WEFT_BASE_FILE_H
#define WEFT_BASE_FILE_H

#include <limits.h>
#include <unistd.h>

#include "base/text.h"

/* The folder of the shared library that holds weft, or of a program that was started by its
 * absolute path. A relative one is not trusted, since the current folder may have changed. */
bool wf_own_folder(char folder[PATH_MAX]);

/* Appends a file of kernels' source or code, of up to 1 GiB. */
weft_status wf_read_module_file(const char *path, wf_text *text);

/* Goes on after a short write, so that errno says what stopped it. */
static inline bool wf_write_at(int file, const void *bytes, size_t count, off_t offset) {
    for (size_t done = 0; done < count;) {
        ssize_t written =
            pwrite(file, (const char *)bytes + done, count - done, offset + (off_t)done);
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

#endif

#include "file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/status.h"

/* Only the write after a short one says what stopped it. */
static bool fill(int file, const char *contents, size_t bytes) {
    for (ssize_t done = 0, more = 0; (size_t)done < bytes; done += more)
        if ((more = pwrite(file, contents + done, bytes - (size_t)done, done)) < 0)
            return false;
    return true;
}

int wf_memory_file(const void *contents, size_t bytes) {
    int file = memfd_create("weft", MFD_CLOEXEC);
    if (file >= 0 && fill(file, contents, bytes))
        return file;
    weft_fail(WEFT_IO_ERROR, "cannot make a file in memory: %s", strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

char *wf_file_contents(int file, size_t *bytes) {
    struct stat about;
    char *contents = NULL;
    if (fstat(file, &about) == 0) {
        *bytes = (size_t)about.st_size;
        contents = wf_calloc(*bytes + 1, 1);
        if (!contents || pread(file, contents, *bytes, 0) == about.st_size)
            return contents;
    }
    weft_fail(WEFT_IO_ERROR, "cannot read the compiler's output: %s", strerror(errno));
    free(contents);
    return NULL;
}

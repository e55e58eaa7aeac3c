#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_FILE_BYTES = 1 << 30, READ_BYTES = 16 << 10 };

bool wf_own_folder(char folder[PATH_MAX]) {
    static const char in_weft;
    Dl_info self;
    if (!dladdr(&in_weft, &self) || self.dli_fname[0] != '/')
        return false;
    int length = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
    return snprintf(folder, PATH_MAX, "%.*s", length, self.dli_fname) < PATH_MAX;
}

weft_status wf_read_module_file(const char *path, wf_text *text) {
    if (!path)
        return weft_fail(WEFT_INVALID, "the module's path is NULL");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return weft_fail(WEFT_IO_ERROR, "cannot open %s: %s", path, strerror(errno));
    struct stat about = {0};
    bool fits = fstat(fileno(file), &about) != 0 || about.st_size <= MOST_FILE_BYTES;
    char piece[READ_BYTES];
    while (fits && !feof(file) && !ferror(file) && !text->failed) {
        wf_text_append_bytes(text, piece, fread(piece, 1, sizeof piece, file));
        fits = text->length <= MOST_FILE_BYTES;
    }
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return weft_fail(WEFT_IO_ERROR, "cannot read %s: %s", path, strerror(error));
    return fits ? WEFT_OK
                : weft_fail(WEFT_UNSUPPORTED, "%s is past the 1 GiB that a module may have", path);
}

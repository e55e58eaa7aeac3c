#include "csr/scratch.h"

#include <stdio.h>
#include <string.h>

const char *file_of_bytes(const void *bytes, size_t count) {
    FILE *file = fopen("case.mtx", "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
    return "case.mtx";
}

const char *file_of(const char *text) {
    return file_of_bytes(text, strlen(text));
}

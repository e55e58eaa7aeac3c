/* Scratch files, in the folder that a group of tests has entered. */
#ifndef WEFT_TESTS_CSR_SCRATCH_H
#define WEFT_TESTS_CSR_SCRATCH_H

#include "support/folder.h"

/* These write a file, and return its name. */
const char *file_of_bytes(const void *bytes, size_t count);
const char *file_of(const char *text);

#endif

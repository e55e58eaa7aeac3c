/* A temporary folder for a test to work in. */
#ifndef WEFT_TESTS_FOLDER_H
#define WEFT_TESTS_FOLDER_H

#include "support/check.h"

/* Makes a new one the current folder, and gives its path. */
const char *folder_enter(void);

/* Removes it with all that it holds. */
void folder_leave(void);

/* The same two, for cmocka. */
int folder_setup(void **state);
int folder_teardown(void **state);

/* Removes a file, or a folder with all that it holds, if it is there. */
void remove_tree(const char *path);

/* The paths that match a shell's pattern. The last of them stays in `last_match`. */
size_t count_files(const char *pattern);
extern char last_match[];

#endif

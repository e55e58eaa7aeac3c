#include "support/folder.h"

#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char root[PATH_MAX];
char last_match[PATH_MAX];

const char *folder_enter(void) {
    snprintf(root, sizeof root, "%s/weft-test-XXXXXX", P_tmpdir);
    assert_true(mkdtemp(root) && chdir(root) == 0);
    return root;
}

void folder_leave(void) {
    assert_int_equal(chdir(P_tmpdir), 0);
    remove_tree(root);
}

int folder_setup(void **state) {
    (void)state;
    folder_enter();
    return 0;
}

int folder_teardown(void **state) {
    (void)state;
    folder_leave();
    return 0;
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void remove_tree(const char *path) {
    assert_true(nftw(path, remove_path, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT);
}

size_t count_files(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    if (count > 0)
        snprintf(last_match, sizeof last_match, "%s", found.gl_pathv[count - 1]);
    globfree(&found);
    return count;
}

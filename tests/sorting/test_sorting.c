/* Sorting, searching and grouping, against qsort and plain loops. */
#include "cases.h"
#include "vector/support.h"

#define LIST_CASE(name) vector_test(name),

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {EACH_CASE(LIST_CASE)};
    return run_on_device(argc, argv, tests);
}

/* Gives each harness its seeds, cut short at every length. */
#include "fuzz.h"
#include "support/folder.h"

enum { MOST_HARNESSES = 32 };

static void replay(void **state) {
    const harness *chosen = *state;
    for (const seed *each = chosen->seeds; each->bytes; each++)
        for (size_t count = 0; count <= each->count; count++)
            run_harness(chosen, each->bytes, count);
}

int main(void) {
    struct CMUnitTest tests[MOST_HARNESSES] = {0};
    size_t count = 0;
    for (harness *each = harnesses; each; each = each->next) {
        assert_true(count < MOST_HARNESSES);
        tests[count++] = (struct CMUnitTest){each->name, replay, .initial_state = each};
    }
    return cmocka_run_group_tests(tests, folder_setup, folder_teardown);
}

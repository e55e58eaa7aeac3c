/* The Matrix Market reader. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "csr/compare.h"
#include "csr/scratch.h"

#define BANNER(words) "%%MatrixMarket matrix " words "\n"
#define GENERAL BANNER("coordinate real general")

/* `dense` lists the matrix row by row. */
static void assert_reads(const char *text, int rows, int cols, int entries, const char *dense) {
    weft_csr *csr = weft_csr_read(file_of(text));
    assert_well_formed(csr);
    assert_int_equal(csr->rows, rows);
    assert_int_equal(csr->cols, cols);
    assert_int_equal(csr->entries, entries);
    char *next = (char *)dense;
    for (int k = 0; k < rows * cols; k++)
        assert_near(entry_at(csr, k / cols, k % cols), strtod(next, &next), 0);
    weft_csr_release(csr);
}

static void every_kind_of_matrix(void **state) {
    (void)state;
    assert_reads(GENERAL "2 3 5\n2 3 4\n1 2 0\n2 1 1\n2 3 .5\n1 1 7\n", 2, 3, 4, "7 0 0 1 0 4.5");
    assert_reads(GENERAL "3 2 1\n1 1 9\n", 3, 2, 1, "9 0 0 0 0 0");
    assert_reads(GENERAL "2 2 0\n", 2, 2, 0, "0 0 0 0");
    assert_reads(GENERAL "1 2 1\n00000001 000000002 7\n", 1, 2, 1, "0 7");
    assert_reads(GENERAL "0 0 0\n", 0, 0, 0, "");
    assert_reads(GENERAL "1 4 4\n1 1 -inf\n1 2 NaN\n1 3 5e-324\n1 4 1.25d-1\n", 1, 4, 4,
                 "-inf nan 5e-324 0.125");
    assert_reads(GENERAL "1 4 4\n1 1 0.1-100\n1 2 -.25+300\n1 3 0.5-323\n1 4 9.+999", 1, 4, 4,
                 "0.1e-100 -.25e300 0.5e-323 inf");
    assert_reads(BANNER("coordinate pattern general") "2 2 2\n1 1\n2 1\n", 2, 2, 2, "1 0 1 0");
    assert_reads(BANNER("coordinate integer general") "1 2 2\n1 1 -3\n1 2 4.0\n", 1, 2, 2, "-3 4");
    assert_reads(BANNER("coordinate double symmetric") "3 3 3\n2 2 5\n3 1 2\n2 3 7\n", 3, 3, 5,
                 "0 0 2 0 5 7 2 7 0");
    assert_reads(BANNER("coordinate real hermitian") "2 2 2\n1 2 2\n1 2 1\n", 2, 2, 2, "0 3 3 0");
    assert_reads(BANNER("coordinate real symmetric") "2 2 2\n2 1 2\n1 2 0\n", 2, 2, 2, "0 2 2 0");
    assert_reads(BANNER("coordinate real skew-symmetric") "2 2 2\n1 2 6\n2 2 0\n", 2, 2, 3,
                 "0 6 -6 0");
    assert_reads(BANNER("array real general") "2 3\n1\n2\n0\n4 5\n6\n", 2, 3, 6, "1 0 5 2 4 6");
    assert_reads(BANNER("array integer symmetric") "2 2\n1\n2\n3\n", 2, 2, 4, "1 2 2 3");
    assert_reads(BANNER("array real skew-symmetric") "3 3\n1\n2\n3\n", 3, 3, 6,
                 "0 -1 -2 1 0 -3 2 3 0");
    assert_reads("%%MatrixMarket vector coordinate real general\n3 1\n2 8\n", 3, 1, 1, "0 8 0");
    assert_reads("%%MatrixMarket vector array real\n2\n8\n9\n", 2, 1, 2, "8 9");
}

static void files_as_people_save_them(void **state) {
    (void)state;
    static const char *const texts[] = {
        "\xef\xbb\xbf" GENERAL "1 2 2\n1 1 1.5\n1 2 -20\n",
        "\n  %%matrixmarket  MATRIX\tCoordinate REAL General \n1 2 2\n1 1 +1.5\n+1 02 -20.",
        "%MatrixMarket matrix coordinate real general\r\n%\r\n\r\n1 2 2\r\n1 1 1.5\r\n1 2 -2D+01\r",
        GENERAL "1.0e+00 2. 2\n1.000000000000000000e+00 1.0 1.5\n1D0 0.2E+01 -20\n",
        GENERAL "%%AMGX sorted\n1 2 2\n1 1 1.5\n1 2 -20\n",
        "% caf\xe9\n" GENERAL
        "% ustar\n 1\t2\t2 % sizes\n\n1 1 15E-1 % one\n%\n\t1 2 -20\t\n\n% end",
    };
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++)
        assert_reads(texts[k], 1, 2, 2, "1.5 -20");
}

static void faults_are_named_with_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "case.mtx: line 1: the file is empty"},
        {"2 2 1\n1 1 1\n", "line 1: this looks like a size line"},
        {"% note\nsome words\n", "line 2: found \"some\" where triplets, or a banner"},
        {"\xff\xfe%", "case.mtx: this is UTF-16"},
        {"%%MatrixMarket matrix array real general\r1 1\r1\r", "line 1: a line ends in CR alone"},
        {"%%MatrixMarket\xc2\xa0matrix\n", "line 1: the banner has \"\\xc2\\xa0matrix\""},
        {BANNER("sparse real general"), "has \"sparse\" where coordinate or array should be"},
        {BANNER("coordinate real"), "has nothing where general, symmetric"},
        {BANNER("coordinate real general symmetric"), "a word too many: \"symmetric\""},
        {BANNER("array pattern general"), "cannot be a pattern"},
        {GENERAL "% only\n", "line 3: the file ends before its size line"},
        {GENERAL "2 2\n", "line 2: the size line lacks the number of entries"},
        {GENERAL "2 -2 1\n", "has \"-2\" where the number of columns"},
        {BANNER("array real general") "1 1 1\n1\n", "line 2: the size line of an array has a word"},
        {BANNER("array real symmetric") "2 3\n", "must be square, not 2 x 3"},
        {GENERAL "2 2 2\n1 1 1\n", "line 3: too few entries: the file ends after 1"},
        {GENERAL "9 9 20000000\n1 1 1\n", "too few entries"},
        {GENERAL "2 2 1\n1 1 1\n\n2 2 1\nx\n", "line 5: too many entries"},
        {BANNER("array real general") "1 1\n1 2\n", "line 3: too many entries"},
        {GENERAL "2 2 1\n0 1 1\n", "line 3: the row \"0\" is out of range: rows run from 1 to 2"},
        {GENERAL "2 2 1\n1 3 1\n", "the column \"3\" is out of range"},
        {GENERAL "2 2 1\n-1 1 1\n", "the row \"-1\" is out of range"},
        {GENERAL "2 2 1\n18446744073709551617 1 1\n", "out of range"},
        {GENERAL "2 2 1\n1 1.5\n", "the column \"1.5\" is not a whole number"},
        {GENERAL "2 2 1\n1 nan 1\n", "the column \"nan\" is not a whole number"},
        {GENERAL "2 2 1\n3e0 1 1\n", "the row \"3e0\" is out of range"},
        {GENERAL "200000 1 1\n1.2346e+05 1 1\n", "the row \"1.2346e+05\" has been rounded"},
        {GENERAL "2 2 1\n1 1 1-100\n", "\"1-100\" is not a number"},
        {GENERAL "2 2 1\n1 1 1.5-20\n", "\"1.5-20\" is not a number"},
        {GENERAL "2 2 1\n1\n1 1\n", "line 3: the entry lacks its column"},
        {GENERAL "2 2 1\n1 1\n", "lacks its value"},
        {GENERAL "2 2 1\n1 1 3,25\n", "line 3: \"3,25\" has a comma"},
        {GENERAL "2 2 1\n1 1 0x10\n", "\"0x10\" is not a number"},
        {GENERAL "2 2 1\n1 1 5%\n", "\"5%\" is not a number"},
        {GENERAL "2 2 1\n1 1 \x1b[2J\n", "\"\\x1b[2J\" is not a number"},
        {GENERAL "2 2 1\n1 1 1 2\n", "\"2\" follows a whole entry"},
        {BANNER("coordinate pattern general") "1 1 1\n1 1 2\n", "a pattern has no values"},
        {BANNER("coordinate integer general") "1 1 1\n1 1 2.5\n", "the banner says integer"},
        {BANNER("coordinate real symmetric") "2 2 2\n1 2 3\n2 1 3\n",
         "line 1: the file lists both (2, 1) and (1, 2)"},
        {BANNER("coordinate pattern hermitian") "3 3 3\n3 1\n1 2\n1 3\n", "write \"general\""},
        {BANNER("coordinate real skew-symmetric") "2 2 2\n2 1 3\n1 2 -3\n",
         "in a skew-symmetric one"},
        {BANNER("coordinate real skew-symmetric") "1 1 1\n1 1 2\n", "only zeros on its diagonal"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        assert_not_made(weft_csr_read(file_of(cases[k][0])), WEFT_BAD_FILE, cases[k][1]);
}

static void other_things_are_refused(void **state) {
    (void)state;
    char archive[1024] = "a.mtx";
    assert_not_made(weft_csr_read(file_of_bytes(archive, 1024)), WEFT_BAD_FILE, "binary data");
    memcpy(archive + 257, "ustar", 6);
    assert_not_made(weft_csr_read(file_of_bytes(archive, 1024)), WEFT_BAD_FILE, "a tar archive");
    assert_not_made(weft_csr_read(file_of(BANNER("coordinate complex hermitian") "1 1 0\n")),
                    WEFT_UNSUPPORTED, "line 1: complex values");
    assert_not_made(weft_csr_read(file_of(GENERAL "%%AMGX sorted rhs\n1 1 1\n1 1 2\n1\n3\n")),
                    WEFT_UNSUPPORTED, "line 2: this is AMGX's form");
    assert_not_made(weft_csr_read(file_of(GENERAL "2147483648 1 0\n")), WEFT_UNSUPPORTED,
                    "line 2: the number of rows, \"2147483648\", is past the limit");
    assert_not_made(weft_csr_read(file_of(GENERAL "5 5 1000000000000000\n")), WEFT_NO_MEMORY,
                    "line 2: a size of 5 x 5 with 1000000000000000 entries needs");
    assert_not_made(weft_csr_read(file_of(BANNER("array real symmetric") "2147483647 2147483647")),
                    WEFT_NO_MEMORY, "MiB of memory");
    assert_not_made(weft_csr_load("absent:3"), WEFT_IO_ERROR, "absent:3: No such file");
    assert_not_made(weft_csr_read("."), WEFT_IO_ERROR, "Is a directory");
    assert_not_made(weft_csr_load(NULL), WEFT_INVALID, "NULL");
}

/* Writes the lower triangle backwards, below a comment longer than a block, and with a word in
 * place of each entry from line `first_bad` on. Mode "wT" is plain, "w1" gzip. */
static void write_large(const weft_csr *csr, const char *mode, int64_t promised,
                        int64_t first_bad) {
    gzFile file = gzopen("large", mode);
    gzputs(file, BANNER("coordinate real symmetric"));
    for (int k = 0; k < 70000; k++)
        gzputs(file, "% long ...");
    gzprintf(file, "\n%" PRId64 " %" PRId64 " %" PRId64 "\n", csr->rows, csr->cols, promised);
    int64_t line = 4;
    for (int64_t row = csr->rows - 1; row >= 0; row--)
        for (int64_t e = csr->row_start[row]; e < csr->entries && csr->col[e] <= row; e++) {
            gzprintf(file, "%" PRId64 " %d %.17g%s\n", row + 1, csr->col[e] + 1, csr->values[e],
                     line++ >= first_bad ? "x" : "");
            if (csr->col[e] == row)
                break;
        }
    assert_int_equal(gzclose(file), Z_OK);
}

static void many_blocks_read_alike_at_any_thread_count(void **state) {
    (void)state;
    weft_csr *expected = weft_csr_load("mesh:6000");
    int64_t lower = (expected->entries + expected->rows) / 2;
    for (int threads = 1; threads <= 4; threads += 3) {
        use_threads(threads);
        write_large(expected, threads == 1 ? "w1" : "wT", lower, INT64_MAX);
        weft_csr *got = weft_csr_load("large");
        assert_same_csr(got, expected);
        weft_csr_release(got);
    }
    write_large(expected, "wT", lower, 54321);
    assert_not_made(weft_csr_read("large"), WEFT_BAD_FILE, "large: line 54321: ");
    write_large(expected, "wT", 40000, 54321);
    assert_not_made(weft_csr_read("large"), WEFT_BAD_FILE, "line 40004: too many entries");
    weft_csr_release(expected);
}

static void a_gzip_cut_anywhere_is_an_error(void **state) {
    (void)state;
    gzFile file = gzopen("cut.gz", "w");
    gzputs(file, GENERAL "1 1 1\n1 1 1.2345678\n");
    assert_int_equal(gzclose(file), Z_OK);
    struct stat whole;
    assert_int_equal(stat("cut.gz", &whole), 0);
    for (off_t size = whole.st_size - 1; size >= 2; size--) {
        assert_int_equal(truncate("cut.gz", size), 0);
        assert_not_made(weft_csr_read("cut.gz"), WEFT_BAD_FILE, "the gzip data is cut short");
    }
}

/* Whatever a damaged file holds, the result is a sound matrix or a message with a line. */
static void random_damage_is_survived(void **state) {
    (void)state;
    static const char bytes[] = "0123456789 \n\r\t%-+.eD,x\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        char text[] = BANNER("coordinate real symmetric") "3 3 3\n1 1 1.5e3\n3 2 -12\n2 2 7\n";
        for (int k = 0; k <= round % 3; k++)
            text[40 + random_below(&seed, sizeof text - 41)] =
                bytes[random_below(&seed, sizeof bytes)];
        weft_csr *csr = weft_csr_read(file_of_bytes(text, sizeof text - 1));
        if (csr)
            assert_well_formed(csr);
        else
            assert_non_null(strstr(
                weft_error(), strlen(text) < sizeof text - 1 ? "case.mtx: " : "case.mtx: line "));
        weft_csr_release(csr);
    }
}

static void assert_row_sums(const char *name, char *sums) {
    char relative[300];
    snprintf(relative, sizeof relative, "mtx-cases/%s", name);
    weft_csr *csr = weft_csr_read(data_path_or_skip(relative));
    if (strncmp(sums, "error", 5) == 0) {
        assert_not_made(csr, WEFT_BAD_FILE, name);
        return;
    }
    assert_well_formed(csr);
    for (int64_t row = 0; row < csr->rows; row++) {
        double sum = 0;
        for (int64_t col = 0; col < csr->cols; col++)
            sum += entry_at(csr, row, col);
        const char *before = sums;
        assert_near(sum, strtod(sums, &sums), 0);
        assert_ptr_not_equal(sums, before);
    }
    assert_string_equal(sums, "");
    weft_csr_release(csr);
}

static void outside_cases_give_their_results(void **state) {
    (void)state;
    FILE *table = fopen(data_path_or_skip("mtx-cases/expected.tsv"), "r");
    char name[256];
    char sums[256];
    int lines = 0;
    while (fscanf(table, " %255[^\t]\t%255[^\n]", name, sums) == 2)
        if (lines++ > 0)
            assert_row_sums(name, sums);
    fclose(table);
    assert_true(lines > 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_matrix),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(other_things_are_refused),
        cmocka_unit_test(many_blocks_read_alike_at_any_thread_count),
        cmocka_unit_test(a_gzip_cut_anywhere_is_an_error),
        cmocka_unit_test(random_damage_is_survived),
        cmocka_unit_test(outside_cases_give_their_results),
    };
    return cmocka_run_group_tests(tests, folder_setup, folder_teardown);
}

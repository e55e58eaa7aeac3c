/* show matrix|sum|scan|vector|points FILE [MOST] prints what weft reads: a line of sizes, and then
 * the entries or the numbers. `sum` prints a matrix's count of entries and their sum. After a
 * failure it prints the status and the message. complex-matrix, complex-scan and complex-vector
 * give each value in two parts. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <weft/complex.h>

static weft_status show_matrix(const char *path) {
    weft_csr *csr = weft_csr_read(path);
    if (!csr)
        return weft_error_status();
    printf("%" PRId64 " %" PRId64 "\n", csr->rows, csr->cols);
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t e = csr->row_start[row]; e < csr->row_start[row + 1]; e++)
            printf("%" PRId64 " %d %.17g\n", row, csr->col[e], csr->values[e]);
    weft_csr_release(csr);
    return WEFT_OK;
}

static weft_status show_sum(const char *path) {
    weft_csr *csr = weft_csr_read(path);
    if (!csr)
        return weft_error_status();
    double sum = 0;
    for (int64_t e = 0; e < csr->entries; e++)
        sum += csr->values[e];
    printf("%" PRId64 " %.17g\n", csr->entries, sum);
    weft_csr_release(csr);
    return WEFT_OK;
}

static weft_status show_run(void *runs, const weft_arrays *run) {
    if ((*(int *)runs)++ == 0)
        printf("%" PRId64 " %" PRId64 "\n", run->rows, run->cols);
    const double *value = run->values;
    for (int64_t e = 0; e < run->entries; e++) {
        printf("%d %d %.17g\n", ((const int32_t *)run->row)[e], ((const int32_t *)run->col)[e],
               *value++);
        if (run->value_type == WEFT_C128)
            printf("%.17g\n", *value++);
    }
    return WEFT_OK;
}

static weft_status show_numbers(const char *path, int64_t most, bool are_points) {
    double *values = NULL;
    int64_t count = 0;
    int32_t width = 1;
    weft_status status = are_points ? weft_points_read(path, most, &values, &count, &width)
                                    : weft_numbers_read_at_most(path, most, &values, &count);
    if (status == WEFT_OK)
        printf("%" PRId64 " %d\n", count, width);
    for (int64_t k = 0; k < count * width; k++)
        printf("%.17g\n", values[k]);
    weft_numbers_release(values);
    return status;
}

static weft_status show_complex_matrix(const char *path) {
    weft_csr *re = NULL, *im = NULL;
    weft_status status = weft_csr_load_parts(path, &re, &im);
    if (status != WEFT_OK)
        return status;
    printf("%" PRId64 " %" PRId64 "\n", re->rows, re->cols);
    for (int64_t row = 0; row < re->rows; row++)
        for (int64_t e = re->row_start[row]; e < re->row_start[row + 1]; e++)
            printf("%" PRId64 " %d %.17g %.17g\n", row, re->col[e], re->values[e],
                   im ? im->values[e] : 0);
    weft_csr_release(re);
    weft_csr_release(im);
    return WEFT_OK;
}

static weft_status show_complex_vector(const char *path, int64_t most) {
    double *re = NULL, *im = NULL;
    int64_t count = 0;
    weft_status status = weft_numbers_read_parts(path, most, &re, &im, &count);
    if (status == WEFT_OK)
        printf("%" PRId64 " 2\n", count);
    for (int64_t k = 0; k < count; k++)
        printf("%.17g %.17g\n", re[k], im ? im[k] : 0);
    weft_numbers_release(re);
    weft_numbers_release(im);
    return status;
}

static weft_status show(const char *way, const char *path, int64_t most) {
    if (strcmp(way, "matrix") == 0)
        return show_matrix(path);
    if (strcmp(way, "sum") == 0)
        return show_sum(path);
    if (strcmp(way, "scan") == 0)
        return weft_csr_scan_file(path, show_run, &(int){0});
    if (strcmp(way, "complex-matrix") == 0)
        return show_complex_matrix(path);
    if (strcmp(way, "complex-scan") == 0)
        return weft_csr_scan_complex(path, show_run, &(int){0});
    if (strcmp(way, "complex-vector") == 0)
        return show_complex_vector(path, most);
    return show_numbers(path, most, strcmp(way, "points") == 0);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    weft_status status = show(argv[1], argv[2], argc > 3 ? strtoll(argv[3], NULL, 10) : INT64_MAX);
    if (status != WEFT_OK)
        fprintf(stderr, "%s: %s\n", weft_status_name(status), weft_error());
    return status != WEFT_OK;
}

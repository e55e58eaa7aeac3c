#include "problem.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "channels.h"
#include "multigrid.h"
#include "progress.h"
#include "range.h"
#include "ranks.h"

/* Opening a GPU costs far more than reading such a file, so its faults come first. A larger one
 * waits, so that a missing device does not show only after a long read. */
enum { SMALL_FILE_BYTES = 1 << 20 };

static weft_status status_of(const void *made) {
    return made ? WEFT_OK : weft_error_status();
}

static weft_matrix_options matrix_options(const options *o) {
    /* The other commands are there to show and time the planner's choice. */
    bool packs_now = !iterates(o) && strcmp(o->layout, "auto") == 0;
    return (weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = o->type,
                                 .layout = packs_now ? "packed" : o->layout,
                                 .channels = o->has_channels ? &o->channels : NULL};
}

static weft_status check_outputs(const options *o) {
    if (o->output)
        TRY(weft_file_check(o->output));
    return o->plot ? weft_file_check(o->plot) : WEFT_OK;
}

bool is_small_file(const char *path) {
    struct stat about;
    return !weft_csr_names_generator(path) &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &about) : stat(path, &about)) == 0 &&
           S_ISREG(about.st_mode) && about.st_size <= SMALL_FILE_BYTES;
}

static weft_status read_matrix(problem *p) {
    const options *o = p->options;
    weft_matrix_options how = matrix_options(o);
    weft_status status = p->ranks > 1
                             ? status_of(p->matrix = ranks_load(p->context, o->matrix, &how))
                             : weft_csr_load_parts(o->matrix, &p->csr, &p->imaginary);
    p->wrong_call = status == WEFT_INVALID && weft_csr_names_generator(o->matrix);
    return status;
}

static weft_status read_matrix_once(problem *p) {
    if (p->csr)
        return WEFT_OK;
    double start = clock_seconds();
    progress_say("reading");
    TRY(read_matrix(p));
    p->read_seconds += clock_seconds() - start;
    return WEFT_OK;
}

static weft_status read_numbers_once(problem *p, int64_t most) {
    if (!p->options->vector || !ranks_is_first() || p->numbers)
        return WEFT_OK;
    double start = clock_seconds();
    progress_say("reading");
    const char *path = p->options->vector;
    double **re = &p->numbers, **im = &p->imaginary_numbers;
    TRY(finds_x(p->options) ? weft_table_read(path, most, re, im, &p->number_count, &p->columns)
                            : weft_numbers_read_parts(path, most, re, im, &p->number_count));
    p->read_seconds += clock_seconds() - start;
    return WEFT_OK;
}

/* Finds the faults of a small or missing file of numbers before the matrix is read. Any other, and
 * gzip that holds many numbers, waits until the matrix says how many there should be. */
static weft_status read_if_small(problem *p, const char *path,
                                 weft_status (*read_once)(problem *p, int64_t most)) {
    if (!path || strcmp(path, "-") == 0 || (access(path, R_OK) == 0 && !is_small_file(path)))
        return WEFT_OK;
    weft_status status = read_once(p, SMALL_FILE_BYTES / 2);
    if (status != WEFT_UNSUPPORTED)
        return status;
    weft_error_clear();
    return WEFT_OK;
}

static bool is_given_by_row(const options *o) {
    return finds_x(o) || o->transpose;
}

static weft_status read_numbers(problem *p, int64_t rows, int64_t cols) {
    bool by_row = is_given_by_row(p->options);
    /* An early read has taken a table with blanks for one list. */
    if (p->numbers && p->number_count > (by_row ? rows : cols) && finds_x(p->options)) {
        weft_numbers_release(p->numbers);
        weft_numbers_release(p->imaginary_numbers);
        p->numbers = p->imaginary_numbers = NULL;
    }
    TRY(read_numbers_once(p, by_row ? rows : cols));
    if (!p->options->vector || !ranks_is_first() || p->number_count == (by_row ? rows : cols))
        return WEFT_OK;
    return weft_fail(WEFT_BAD_FILE, "%s holds %" PRId64 " %s, but the matrix has %" PRId64 " %s",
                     p->options->vector, p->number_count, p->columns > 1 ? "rows" : "numbers",
                     by_row ? rows : cols, by_row ? "rows" : "columns");
}

static weft_status plan(problem *p) {
    if (p->options->command != INFO)
        TRY(read_numbers(p, p->csr->rows, p->csr->cols));
    TRY(read_points_for(p, p->csr->rows));
    TRY(read_fields_for(p, p->csr->rows));
    progress_say("planning");
    weft_matrix_options how = matrix_options(p->options);
    p->matrix = weft_matrix_from_parts(p->context, p->csr, p->imaginary, &how);
    if (p->options->command != INFO) {
        weft_csr_release(p->csr);
        weft_csr_release(p->imaginary);
        p->csr = p->imaginary = NULL;
    }
    return weft_matrix_describe(p->matrix, &p->info);
}

/* Loading has planned it. */
static weft_status describe_distributed(problem *p) {
    TRY(weft_matrix_describe(p->matrix, &p->info));
    p->read_seconds = fmax(0, p->read_seconds - p->info.plan_seconds);
    TRY(read_numbers(p, p->info.rows, p->info.cols));
    if (!ranks_is_first())
        return WEFT_OK;
    TRY(read_points_for(p, p->info.rows));
    return read_fields_for(p, p->info.rows);
}

/* With an element for each row, or for each column. */
static weft_vec *new_vector(const problem *p, weft_type type, bool by_row) {
    int32_t columns = p->columns > 1 ? p->columns : 1;
    if (p->ranks > 1)
        return weft_block_zeros_in(by_row ? p->info.row_space : p->info.col_space, type, columns);
    return weft_block_zeros(p->context, type, by_row ? p->info.rows : p->info.cols, columns);
}

weft_vec *new_ones(const problem *p, bool by_row) {
    if (p->ranks == 1)
        return weft_vec_full(p->context, p->type, by_row ? p->info.rows : p->info.cols, 1);
    weft_vec *ones = new_vector(p, p->type, by_row);
    if (weft_assign(ones, 1) == WEFT_OK)
        return ones;
    weft_vec_release(ones);
    return NULL;
}

weft_vec *product_with(const problem *p, weft_vec *x) {
    return p->options->transpose ? weft_spmv_transposed(p->matrix, x) : weft_spmv(p->matrix, x);
}

weft_status make_default_rhs(problem *p) {
    weft_vec *ones = new_ones(p, false);
    p->given = weft_vec_copy(weft_spmv(p->matrix, ones));
    weft_status status =
        p->given ? check_product_range(p, ones, p->given, "b = A times ones") : weft_error_status();
    weft_vec_release(ones);
    return status;
}

static int part_count(const problem *p) {
    return weft_type_is_complex(p->type) ? 2 : 1;
}

static int64_t given_count(const problem *p) {
    return part_count(p) * p->number_count * p->columns;
}

/* The given numbers as they lie in a vector of p->type, with any parts side by side. */
static double given_number(const problem *p, int64_t k) {
    if (part_count(p) == 1)
        return p->numbers[k];
    return k % 2 == 0 ? p->numbers[k / 2] : p->imaginary_numbers ? p->imaginary_numbers[k / 2] : 0;
}

/* Whether an underflow beside a number that fits does harm depends on the matrix: see range.h. */
static weft_status check_fits_float(const problem *p, int column) {
    double largest = 0;
    for (int64_t k = 0; k < given_count(p); k++)
        if (k / part_count(p) % p->columns == column && isfinite(given_number(p, k)))
            largest = fmax(largest, fabs(given_number(p, k)));
    if (largest == 0 || (largest >= FLT_MIN && isfinite((float)largest)))
        return WEFT_OK;
    return weft_fail(WEFT_UNSUPPORTED,
                     "%s: the largest magnitude, %g, is outside float's range of 1.2e-38 to "
                     "3.4e+38: scale the vector, or use --type f64",
                     p->options->vector, largest);
}

static weft_status make_vector(const problem *p, const void *values, weft_vec **vector) {
    *vector = new_vector(p, p->type, is_given_by_row(p->options));
    return p->ranks > 1 ? ranks_write(*vector, values) : weft_write(*vector, values);
}

/* `floats` has the numbers as rounded, and is overwritten. */
static weft_status make_lost(problem *p, float *floats) {
    double most = 0;
    for (int64_t k = 0; k < given_count(p); k++) {
        double number = given_number(p, k);
        floats[k] = fabs(number) < FLT_MIN ? (float)((number - floats[k]) * LOST_SCALE) : 0;
        most = fmax(most, fabsf(floats[k]));
    }
    if (p->ranks > 1)
        TRY(weft_space_range(p->info.row_space, most, NULL, &most));
    return most > 0 ? make_vector(p, floats, &p->lost) : WEFT_OK;
}

static weft_status make_given_complex(problem *p) {
    double *parts = calloc((size_t)given_count(p) + 1, sizeof *parts);
    if (!parts)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for the vector");
    for (int64_t k = 0; k < given_count(p); k++)
        parts[k] = given_number(p, k);
    weft_status status = make_vector(p, parts, &p->given);
    free(parts);
    return status;
}

/* Types are converted on the host, here and in read_result, since a device may have no fp64. */
static weft_status make_given(problem *p) {
    if (p->type == WEFT_F64)
        return make_vector(p, p->numbers, &p->given);
    if (p->type == WEFT_C128)
        return make_given_complex(p);
    for (int column = 0; column < p->columns; column++)
        TRY(check_fits_float(p, column));
    int64_t count = given_count(p);
    float *floats = calloc((size_t)count + 1, sizeof *floats);
    if (!floats)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for the vector");
    for (int64_t k = 0; k < count; k++)
        floats[k] = (float)given_number(p, k);
    weft_status status = make_vector(p, floats, &p->given);
    if (status == WEFT_OK)
        status = make_lost(p, floats);
    free(floats);
    return status;
}

weft_status open_context(problem *p) {
    const char *device = p->options->device;
    p->context = p->ranks > 1 ? ranks_open(device) : weft_open(device);
    p->wrong_call = device && status_of(p->context) == WEFT_INVALID;
    return status_of(p->context);
}

weft_status open_problem(problem *p) {
    const options *o = p->options;
    p->ranks = o->command == INFO ? 1 : ranks_count();
    p->info = (weft_matrix_info){WEFT_INIT(weft_matrix_info)};
    p->columns = 1;
    if (p->ranks == 1) {
        TRY(check_outputs(o));
        TRY(read_if_small(p, o->vector, read_numbers_once));
        TRY(read_if_small(p, o->coordinates, read_points_once));
        if (is_small_file(o->matrix))
            TRY(read_matrix_once(p));
    }
    TRY(open_context(p));
    if (p->ranks > 1 && ranks_is_first()) {
        TRY(check_outputs(o));
        TRY(read_if_small(p, o->vector, read_numbers_once));
    }
    TRY(check_channels(p));
    TRY(read_matrix_once(p));
    TRY(p->ranks > 1 ? describe_distributed(p) : plan(p));
    p->type = p->info.type;
    if (o->command == INFO || o->command == EIG)
        return WEFT_OK;
    double has_imaginary = p->imaginary_numbers != NULL;
    double columns = p->columns;
    if (p->ranks > 1 && o->vector) {
        TRY(weft_space_range(p->info.row_space, has_imaginary, NULL, &has_imaginary));
        TRY(weft_space_range(p->info.row_space, columns, NULL, &columns));
    }
    p->columns = (int32_t)columns;
    if (has_imaginary > 0)
        p->type = weft_type_complex(p->type);
    if (o->vector)
        TRY(make_given(p));
    /* The result has the length of A x, or that of the unknowns in a solve. */
    return status_of(p->result = new_vector(p, p->type, !is_given_by_row(o)));
}

weft_status load_another_matrix(problem *p, const char *source, weft_matrix **matrix) {
    weft_matrix_options how = matrix_options(p->options);
    weft_csr *re = NULL, *im = NULL;
    double start = clock_seconds();
    if (p->ranks > 1)
        *matrix = ranks_load(p->context, source, &how);
    else if (weft_csr_load_parts(source, &re, &im) == WEFT_OK)
        *matrix = weft_matrix_from_parts(p->context, re, im, &how);
    p->read_seconds += clock_seconds() - start;
    weft_csr_release(re);
    weft_csr_release(im);
    return status_of(*matrix);
}

void close_problem(problem *p) {
    free_channels(p->channels);
    weft_vec_release(p->given);
    weft_vec_release(p->lost);
    weft_vec_release(p->result);
    weft_matrix_release(p->matrix);
    weft_csr_release(p->csr);
    weft_csr_release(p->imaginary);
    weft_numbers_release(p->numbers);
    weft_numbers_release(p->imaginary_numbers);
    weft_numbers_release(p->points);
    weft_numbers_release(p->fields);
    weft_close(p->context);
}

static double norm_of(const double *values, int64_t count) {
    long double sum = 0; /* whose range holds the square of any double */
    for (int64_t k = 0; k < count; k++)
        sum += (long double)values[k] * values[k];
    return (double)sqrtl(sum);
}

static weft_status read_result(const problem *p, double *values, int64_t count) {
    TRY(p->ranks > 1 ? ranks_read(p->result, values) : weft_read(p->result, values));
    /* Floats fill the first half, so widening starts at the end. */
    for (int64_t k = count - 1; p->options->type == WEFT_F32 && k >= 0; k--) {
        float value = 0;
        memcpy(&value, (char *)values + k * sizeof value, sizeof value);
        values[k] = value;
    }
    return WEFT_OK;
}

weft_status write_values(const char *path, double *values, bool is_complex, int64_t rows,
                         int64_t columns) {
    if (!is_complex)
        return weft_table_write(path, values, NULL, rows, columns);
    double *imaginary = calloc((size_t)(rows * columns) + 1, sizeof *imaginary);
    if (!imaginary)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for the result");
    for (int64_t k = 0; k < rows * columns; k++) {
        imaginary[k] = values[2 * k + 1];
        values[k] = values[2 * k];
    }
    weft_status status = weft_table_write(path, values, imaginary, rows, columns);
    free(imaginary);
    return status;
}

static weft_status save(const problem *p, int64_t columns, double *norm) {
    const options *o = p->options;
    if (!o->output && !norm)
        return WEFT_OK;
    int64_t count = !ranks_is_first() ? 0 : is_given_by_row(o) ? p->info.cols : p->info.rows;
    int64_t numbers = part_count(p) * count * columns;
    double *values = calloc((size_t)numbers + 1, sizeof *values);
    if (!values)
        return weft_fail(WEFT_NO_MEMORY, "out of host memory for the result");
    progress_end();
    weft_status status = read_result(p, values, numbers);
    if (norm)
        *norm = norm_of(values, numbers);
    if (status == WEFT_OK && o->output && ranks_is_first())
        status = write_values(o->output, values, part_count(p) > 1, count, columns);
    free(values);
    return status;
}

weft_status save_result(const problem *p, double *norm) {
    return save(p, p->columns, norm);
}

weft_status save_columns(const problem *p, int64_t columns) {
    return save(p, columns, NULL);
}

double compile_seconds(const problem *p) {
    weft_counters counters = {WEFT_INIT(weft_counters)};
    weft_context_counters(p->context, &counters);
    return counters.compile_seconds;
}

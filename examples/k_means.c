/* Lloyd's k-means on points in the plane. Each round sums the points by their nearest centre. */
#include "verdict.h"

enum { POINTS = 200000, CENTRES = 5, ROUNDS = 10 };

WEFT_OP(nearest, int32_t,
        (double x, double y, const WEFT_GLOBAL double *centre_x, const WEFT_GLOBAL double *centre_y,
         int32_t centres),
        {
            int32_t best = 0;
            double least = INFINITY;
            for (int32_t c = 0; c < centres; c++) {
                const double dx = x - centre_x[c], dy = y - centre_y[c];
                best = dx * dx + dy * dy < least ? c : best;
                least = fmin(least, dx * dx + dy * dy);
            }
            return best;
        })

/* Point i lies within 1 of its cloud's middle, (10, 5) times i % CENTRES. */
static weft_vec *coordinate(weft_context *device, double spacing, uint64_t seed) {
    weft_vec *cloud = weft_cast(weft_mod(weft_index(device, WEFT_I64, POINTS), CENTRES), WEFT_F64);
    return weft_vec_copy(
        weft_add(weft_mul(cloud, spacing), weft_random(device, WEFT_F64, POINTS, seed)));
}

static void move_to_means(weft_vec *centres, weft_vec *points, weft_vec *label, weft_vec *members) {
    weft_assign(centres, 0);
    weft_scatter_add(centres, label, points);
    weft_assign(centres, weft_div(centres, members));
}

int main(void) {
    weft_context *device = weft_open("auto");
    weft_vec *x = coordinate(device, 10, 1), *y = coordinate(device, 5, 2);
    weft_vec *centre_x = weft_vec_from(device, WEFT_F64, CENTRES, (double[]){3, 7, 24, 27, 44});
    weft_vec *centre_y = weft_vec_from(device, WEFT_F64, CENTRES, (double[]){-2, 9, 9, 17, 18});
    weft_vec *label = weft_vec_zeros(device, WEFT_I32, POINTS);
    weft_vec *members = weft_vec_zeros(device, WEFT_F64, CENTRES);
    for (int round = 0; round < ROUNDS; round++) {
        weft_assign(label, weft_map(nearest, x, y, centre_x, centre_y, CENTRES));
        weft_assign(members, weft_cast(weft_bincount(label, CENTRES), WEFT_F64));
        move_to_means(centre_x, x, label, members);
        move_to_means(centre_y, y, label, members);
    }

    /* Each centre has found the middle of a cloud, to a few standard errors. */
    weft_print(stdout, "x:", centre_x);
    weft_print(stdout, "y:", centre_y);
    weft_vec *cloud = weft_keep(weft_index(device, WEFT_F64, CENTRES));
    weft_vec *miss_x = weft_abs(weft_sub(centre_x, weft_fma(cloud, 10, 0.5)));
    weft_vec *miss_y = weft_abs(weft_sub(centre_y, weft_fma(cloud, 5, 0.5)));
    int status = verdict("largest miss", weft_max(weft_maximum(miss_x, miss_y)), 0, 0.007);
    weft_vec *owned[] = {x, y, centre_x, centre_y, label, members, cloud};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        weft_vec_release(owned[i]);
    weft_close(device);
    return status;
}

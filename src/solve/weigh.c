/* What auto can choose from, and what each choice is expected to cost. policy.c says when.
 *
 * Costs are bytes, by a model: a solve makes the same choices on every run, and at any count of
 * threads. Over ranks they are the bytes of all, so that all choose alike. */
#include <math.h>

#include "base/log.h"
#include "base/status.h"
#include "base/util.h"
#include "precond/precond.h"
#include "solve/run.h"
#include "sparse/renumber/renumber.h"

/* ---- The model. Multigrid's costs are for each entry of the matrix, and then for any. ---- */

static const double SETUP_BYTES = 2400, UPDATE_BYTES = 800, SOLVE_BYTES = 1100;

/* Those are for a matrix that multigrid suits, which is not known until it has been paid for. */
static const double MARGIN = 1.25;

/* Its steps grow with a negative shift of the scaled diagonal, times the square of a grid's side.
 */
static const double WAVE_STEPS = 10;

typedef struct overheads {
    double step, setup, solve; /* launches and waits, as the bytes that take as long */
    double an_entry;           /* multiplies the three above: a CPU's branches limit it */
} overheads;

static const overheads CPU = {3e4, 1e7, 2e6, 1.05}, GPU = {2e7, 7e9, 4e9, 0.8};

/* For each of several ranks, which also wait for messages. */
static const overheads CPU_RANK = {1e5, 4e7, 1e7, 1.3}, GPU_RANK = {1e8, 5e10, 4e10, 1};

enum { STEP_VECTORS = 9, MULTIGRID_STEPS = 14, SCHUR_STEPS = 100 };

/* The bytes that a device moves, some of them from its caches, while one core of the host works for
 * a second. */
static const double CPU_SECOND = 6e10, GPU_SECOND = 3e12;

/* Steps for each point along a side of a grid: with constant coefficients, with any others, and
 * with badly scaled rows or the hints that a structure has. */
static const double STEPS_A_SIDE = 3.5, ROUGH_STEPS_A_SIDE = 10, SCALED_STEPS_A_SIDE = 30;

/* Incomplete factors: the host's seconds to make them and to apply them for each entry of the
 * matrix, a GPU's to apply them at all, and their steps over Jacobi's, at best and with a diagonal
 * of both signs or a block for each rank. */
static const double INCOMPLETE_SETUP = 400e-9, INCOMPLETE_STEP = 8e-9, INCOMPLETE_LEVELS = 1e-3;
static const double INCOMPLETE_SHARE = 0.05, POOR_SHARE = 0.3;

/* Long rows are mostly those of structures or high orders, and short ones those of chains and
 * networks, whose error falls late. On both, the iterative candidates can take many times their
 * price. The direct method is sure of its own, so there it may cost this much more. */
static const double CERTAINTY = 5, LONG_ROW = 12, SHORT_ROW = 4;

/* Its guess can be far too high, so an ordering is made anyway where that takes a small share of
 * the budget, or a larger one in few seconds. Not so with hints, which make another candidate sure.
 */
static const double ANALYSIS_SHARE = 0.03, BRIEF_ANALYSIS_SHARE = 0.25, BRIEF_ANALYSIS = 0.05;
enum { ANALYSIS_BYTES_AN_ENTRY = 64, DIRECT_STEPS = 2 };

/* A system is small where it takes so many seconds. */
static const double SMALL = 2e-3;

static overheads overheads_of(const weft_solver *solver) {
    double ranks = solver->choice.ranks;
    if (ranks == 1)
        return solver->choice.has_gpu ? GPU : CPU;
    const overheads *each = solver->choice.has_gpu ? &GPU_RANK : &CPU_RANK;
    return (overheads){ranks * each->step, ranks * each->setup, ranks * each->solve,
                       each->an_entry};
}

static double host_second(const weft_solver *solver) {
    return solver->choice.has_gpu ? GPU_SECOND : CPU_SECOND;
}

/* No grid in space has rows as short as a plane's can be. */
static double side_of_grid(const weft_solver *solver) {
    double rows = (double)solver->length, mean = (double)solver->entries / rows;
    return mean <= 3 ? rows : mean <= 5 || solver->choice.is_planar ? sqrt(rows) : cbrt(rows);
}

static double steps_a_side(const weft_solver *solver) {
    if (solver->traits.is_badly_scaled || solver->hinted)
        return SCALED_STEPS_A_SIDE;
    return solver->traits.row_scale ? ROUGH_STEPS_A_SIDE : STEPS_A_SIDE;
}

double wf_steps_for_size(const weft_solver *solver) {
    return side_of_grid(solver) * steps_a_side(solver);
}

/* ---- The candidates ---- */

typedef struct price {
    double setup, step; /* the second also tells when the one in use falls behind */
    double steps;
} price;

static double total_of(price p) {
    return p.setup + p.step * p.steps;
}

/* BiCGSTAB has two products a step, and GMRES its basis. */
static double products_a_step(const wf_run *run) {
    weft_method method = run->result.method;
    return method == WEFT_METHOD_CG || method == WEFT_METHOD_MINRES || method == WEFT_METHOD_COCG
               ? 1
               : 2;
}

static double product_cost(const weft_solver *solver) {
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    weft_matrix_describe(solver->matrix, &info);
    double vectors = STEP_VECTORS * (double)solver->length * (double)weft_type_size(solver->type);
    return (double)info.bytes + vectors + overheads_of(solver).step;
}

/* What it takes to come back to it. */
static price jacobi_price(const wf_run *run) {
    return (price){0, products_a_step(run) * product_cost(run->solver),
                   fmax(run->solver->choice.jacobi_steps, wf_steps_for_size(run->solver))};
}

/* An unsymmetric matrix has a second prolongator, and two cycles a step. */
static double multigrid_cost(const weft_solver *solver, double an_entry, double for_any) {
    double entries = overheads_of(solver).an_entry * (double)solver->entries;
    bool is_symmetric = wf_may_be_definite(solver) || wf_is_complex_symmetric(solver);
    return (is_symmetric ? 1 : 2) * (an_entry * entries + for_any);
}

/* Each part of a complex vector has its own cycle. */
static double multigrid_solve_cost(const weft_solver *solver) {
    return wf_parts_of(solver->type) *
           multigrid_cost(solver, SOLVE_BYTES, overheads_of(solver).solve);
}

/* Less what earlier solves have lost by going without. */
static price multigrid_price(const wf_run *run) {
    const weft_solver *solver = run->solver;
    double setup = multigrid_cost(solver, SETUP_BYTES, overheads_of(solver).setup);
    double side = side_of_grid(solver);
    double waves = WAVE_STEPS * solver->traits.negative_shift * side * side;
    return (price){MARGIN * fmax(setup - solver->choice.lost, 0),
                   multigrid_solve_cost(solver) / MULTIGRID_STEPS,
                   MARGIN * (MULTIGRID_STEPS + waves)};
}

/* It is for a strong diagonal of one sign, and not for a matrix that CG has found indefinite. */
static bool multigrid_suits(const wf_run *run) {
    const weft_solver *solver = run->solver;
    bool is_indefinite = solver->options.method == WEFT_METHOD_AUTO && wf_may_be_definite(solver) &&
                         run->result.method != WEFT_METHOD_CG;
    return solver->traits.sign != 0 &&
           (solver->traits.scale_is_diagonal || wf_may_be_definite(solver)) && !is_indefinite &&
           solver->traits.scaled_symmetry < WF_SYMMETRY_FOUND;
}

static weft_status check_multigrid(wf_run *run, double budget, bool *may) {
    (void)budget;
    weft_solver *solver = run->solver;
    const char *obstacle = NULL;
    if (solver->space)
        WF_TRY(wf_amg_find_obstacle(weft_matrix_real(solver->matrix), wf_may_be_definite(solver),
                                    &obstacle));
    if (obstacle)
        solver->choice.why = obstacle;
    *may = !obstacle;
    return WEFT_OK;
}

/* It has multigrid for the first block, and takes a cycle of that a step. */
static price schur_price(const wf_run *run) {
    const weft_solver *solver = run->solver;
    double setup = multigrid_cost(solver, SETUP_BYTES, overheads_of(solver).setup);
    return (price){setup, multigrid_solve_cost(solver) / MULTIGRID_STEPS / 2, SCHUR_STEPS};
}

static bool schur_suits(const wf_run *run) {
    return run->result.method != WEFT_METHOD_CG;
}

static weft_status check_schur(wf_run *run, double budget, bool *may) {
    WF_TRY(check_multigrid(run, budget, may));
    return *may ? wf_is_saddle_point(run->solver->matrix, may) : WEFT_OK;
}

static price incomplete_price(const wf_run *run) {
    const weft_solver *solver = run->solver;
    double entries = wf_parts_of(solver->type) * (double)solver->entries,
           second = host_second(solver);
    double apply = INCOMPLETE_STEP * CPU_SECOND * entries;
    if (solver->choice.has_gpu)
        apply += INCOMPLETE_LEVELS * second * solver->choice.ranks;
    return (price){INCOMPLETE_SETUP * second * entries + overheads_of(solver).setup,
                   products_a_step(run) * (apply + product_cost(solver)),
                   (solver->space || solver->traits.sign == 0 ? POOR_SHARE : INCOMPLETE_SHARE) *
                       jacobi_price(run).steps};
}

static bool cholesky_suits(const wf_run *run) {
    weft_method named = run->solver->options.method;
    if (named == WEFT_METHOD_COCG && wf_is_complex_symmetric(run->solver))
        return true;
    return wf_may_be_definite(run->solver) &&
           (named != WEFT_METHOD_AUTO || run->result.method == WEFT_METHOD_CG);
}

/* A rank's block of an indefinite matrix may be singular. */
static bool ilu_suits(const wf_run *run) {
    const weft_solver *solver = run->solver;
    weft_method named = solver->options.method;
    return !cholesky_suits(run) && named != WEFT_METHOD_CG && named != WEFT_METHOD_MINRES &&
           named != WEFT_METHOD_COCG &&
           !(solver->space && (wf_is_hermitian(solver) || wf_is_symmetric(solver)));
}

/* Clears *may unless it holds on each rank, whose host has so many bytes left. */
static weft_status check_memory(const weft_solver *solver, double bytes, bool *may) {
    double fits = *may && wf_direct_fits((int64_t)bytes);
    WF_TRY(solver->space ? weft_space_range(solver->space, fits, &fits, NULL) : WEFT_OK);
    *may = fits != 0;
    return WEFT_OK;
}

/* A rank may have twice its share. Rows that are too scattered for multigrid leave its block
 * little but the diagonal. */
static weft_status check_incomplete(wf_run *run, double budget, bool *may) {
    const weft_solver *solver = run->solver;
    WF_TRY(check_multigrid(run, budget, may));
    double bytes = wf_incomplete_bytes(solver->length, solver->entries,
                                       wf_parts_of(solver->matrix_type), cholesky_suits(run));
    return check_memory(solver, bytes * fmin(2.0 / solver->choice.ranks, 1), may);
}

/* The other ranks wait for the first. */
static price price_of_forecast(const weft_solver *solver, const wf_direct_forecast *forecast) {
    double second = host_second(solver) * solver->choice.ranks;
    return (price){second * (forecast->analysis_seconds + forecast->factor_seconds),
                   second * forecast->solve_seconds + product_cost(solver), DIRECT_STEPS};
}

/* By the best forecast so far. With none, the least that a matrix of this size can cost. */
static price direct_price(const wf_run *run) {
    const weft_solver *solver = run->solver;
    wf_direct_forecast forecast = solver->choice.forecast;
    if (!solver->choice.has_forecast)
        wf_direct_guess(solver->matrix, wf_is_symmetric(solver), 0, &forecast);
    return price_of_forecast(solver, &forecast);
}

static bool has_other_candidate(const wf_run *run);

/* It does not share its work among ranks, so there it is the last resort. */
static bool direct_suits(const wf_run *run) {
    return run->solver->options.method == WEFT_METHOD_AUTO &&
           (!run->solver->space || (run->result.iterations > 0 && !has_other_candidate(run)));
}

static weft_status analyse(weft_solver *solver) {
    wf_choice *choice = &solver->choice;
    wf_direct *state = NULL;
    weft_linop *op = wf_direct_create(solver->matrix, &state);
    weft_status status = op ? wf_direct_analyse(state, &choice->forecast) : weft_error_status();
    choice->has_forecast = status == WEFT_OK;
    if (choice->has_forecast)
        choice->analysed = op;
    else
        weft_linop_release(op);
    return status;
}

/* Buys a better forecast while that may change the choice: the graph's width, then an ordering. */
static weft_status check_direct(wf_run *run, double budget, bool *may) {
    weft_solver *solver = run->solver;
    wf_choice *choice = &solver->choice;
    double seconds = budget / host_second(solver);
    if (choice->has_forecast)
        return check_memory(solver, (double)choice->forecast.bytes, may);
    wf_direct_forecast guess;
    WF_TRY(wf_direct_guess(solver->matrix, wf_is_symmetric(solver), seconds, &guess));
    double share = guess.analysis_seconds <= BRIEF_ANALYSIS ? BRIEF_ANALYSIS_SHARE : ANALYSIS_SHARE;
    double of_analysis = guess.analysis_seconds * host_second(solver) / share;
    choice->direct_costs_over =
        fmin(total_of(price_of_forecast(solver, &guess)), solver->hinted ? INFINITY : of_analysis);
    if (choice->direct_costs_over > budget)
        return WEFT_OK;
    *may = wf_direct_is_present();
    WF_TRY(check_memory(solver, ANALYSIS_BYTES_AN_ENTRY * (double)solver->entries, may));
    WF_TRY(*may ? analyse(solver) : WEFT_OK);
    return check_memory(solver, (double)choice->forecast.bytes, may);
}

typedef struct candidate {
    weft_precond precond;
    bool (*suits)(const wf_run *run); /* NULL for any system */
    price (*price)(const wf_run *run);

    /* Work that only a candidate within the budget is worth. It clears *may to rule that out for
     * good, and may raise its price. */
    weft_status (*check)(wf_run *run, double budget, bool *may);
} candidate;

/* The cheapest that suits is taken. */
enum { MULTIGRID = 1, DIRECT };
static const candidate candidates[] = {
    {WEFT_PRECOND_JACOBI, NULL, jacobi_price, NULL},
    [MULTIGRID] = {WEFT_PRECOND_AMG, multigrid_suits, multigrid_price, check_multigrid},
    [DIRECT] = {WF_PRECOND_FACTORS, direct_suits, direct_price, check_direct},
    {WEFT_PRECOND_SCHUR, schur_suits, schur_price, check_schur},
    {WEFT_PRECOND_IC, cholesky_suits, incomplete_price, check_incomplete},
    {WEFT_PRECOND_ILU, ilu_suits, incomplete_price, check_incomplete},
};

/* ---- Choosing ---- */

static bool is_available(const wf_run *run, const candidate *c, bool may_go_back) {
    if (c->precond == run->solver->precond || (c->suits && !c->suits(run)))
        return false;
    const wf_choice *choice = &run->solver->choice;
    if (c->precond == WEFT_PRECOND_JACOBI)
        return may_go_back && !run->jacobi_has_failed;
    return !choice->is_ruled_out[c->precond] && (may_go_back || !choice->was_slow[c->precond]);
}

static double cost_of(const wf_run *run, const candidate *c) {
    const wf_choice *choice = &run->solver->choice;
    price own = c->price(run);
    own.setup /= 1 + run->solver->several.to_come;
    double cost = total_of(own);
    bool is_guessed = c->precond == WF_PRECOND_FACTORS && !choice->has_forecast;
    return is_guessed ? fmax(cost, choice->direct_costs_over) : cost;
}

static weft_status consider(wf_run *run, const candidate *c, double budget, bool *is_cheaper) {
    bool may = true;
    *is_cheaper = cost_of(run, c) <= budget;
    if (!*is_cheaper || !c->check)
        return WEFT_OK;
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = c->check(run, budget, &may);
    WF_TRY(wf_excuse(run->solver, status, &earlier));
    run->solver->choice.is_ruled_out[c->precond] = !may || status != WEFT_OK;
    *is_cheaper = may && status == WEFT_OK && cost_of(run, c) <= budget;
    wf_log(WF_LOG_DETAIL, "%s would cost %.2e bytes, of a budget of %.2e",
           wf_choice_name(c->precond), cost_of(run, c), budget);
    return WEFT_OK;
}

static double certainty_for(const weft_solver *solver) {
    double mean = (double)solver->entries / (double)solver->length;
    bool is_chain = mean <= SHORT_ROW && wf_seeks_error(solver);
    return (mean > LONG_ROW || is_chain) && !solver->hinted ? CERTAINTY : 1;
}

/* The cheapest iterative one within the budget; NULL for none. */
static const candidate *best_iterative(const wf_run *run, double budget, bool may_go_back) {
    const candidate *best = NULL;
    for (const candidate *c = candidates; c < candidates + WF_COUNT(candidates); c++)
        if (c != &candidates[DIRECT] && is_available(run, c, may_go_back) &&
            cost_of(run, c) <= (best ? cost_of(run, best) : budget))
            best = c;
    return best;
}

static bool has_other_candidate(const wf_run *run) {
    return best_iterative(run, INFINITY, false);
}

/* Each turn ends the search, or rules a candidate out. */
static weft_status search(wf_run *run, double budget, bool may_go_back, const candidate **found) {
    const candidate *direct = &candidates[DIRECT];
    for (bool is_found = false; !is_found;) {
        const candidate *best = best_iterative(run, budget, may_go_back);
        double most = best ? certainty_for(run->solver) * cost_of(run, best) : budget;
        WF_TRY(is_available(run, direct, false) ? consider(run, direct, most, &is_found) : WEFT_OK);
        *found = is_found ? direct : best;
        if (!*found)
            break;
        WF_TRY(is_found ? WEFT_OK : consider(run, best, budget, &is_found));
    }
    return WEFT_OK;
}

weft_status wf_find_cheapest(wf_run *run, double budget, bool may_go_back, weft_precond *found) {
    const candidate *best = NULL;
    WF_TRY(search(run, budget, may_go_back, &best));
    *found = best ? best->precond : WEFT_PRECOND_AUTO;
    if (*found != WF_PRECOND_FACTORS)
        wf_drop_analysis(run->solver);
    return WEFT_OK;
}

double wf_least_cost(const wf_run *run) {
    double least = INFINITY;
    for (const candidate *c = candidates; c < candidates + WF_COUNT(candidates); c++)
        least = is_available(run, c, false) ? fmin(least, cost_of(run, c)) : least;
    return least;
}

double wf_step_cost(const wf_run *run) {
    const candidate *c = candidates;
    while (c->precond != run->solver->precond)
        c++;
    return c->price(run).step;
}

weft_status wf_sample_graph(const wf_run *run) {
    weft_solver *solver = run->solver;
    wf_choice *choice = &solver->choice;
    if (choice->has_sampled_graph || !multigrid_suits(run))
        return WEFT_OK;
    double paying = total_of(multigrid_price(run)) / wf_step_cost(run);
    if (wf_steps_for_size(solver) > paying ||
        sqrt((double)solver->length) * steps_a_side(solver) < paying)
        return WEFT_OK;
    choice->has_sampled_graph = true;
    return wf_matrix_is_planar(weft_matrix_real(solver->matrix), &choice->is_planar);
}

weft_status wf_is_small(wf_run *run, bool *is_small) {
    const candidate *direct = &candidates[DIRECT];
    *is_small = false;
    if (is_available(run, direct, false))
        WF_TRY(consider(run, direct, SMALL * host_second(run->solver), is_small));
    if (!*is_small)
        wf_drop_analysis(run->solver);
    return WEFT_OK;
}

/* ---- Many solves ---- */

void wf_note_loss(const wf_run *run, int64_t steps) {
    weft_solver *solver = run->solver;
    double update = solver->choice.has_new_values
                        ? multigrid_cost(solver, UPDATE_BYTES, overheads_of(solver).setup / 2)
                        : 0;
    double loss = (double)steps * wf_step_cost(run) - multigrid_solve_cost(solver) - update;
    if (multigrid_suits(run))
        solver->choice.lost = fmax(solver->choice.lost + loss, 0);
}

weft_status wf_is_multigrid_paid_for(wf_run *run, bool *is_paid) {
    const candidate *multigrid = &candidates[MULTIGRID];
    *is_paid = false;
    return is_available(run, multigrid, false) && multigrid_price(run).setup == 0
               ? consider(run, multigrid, INFINITY, is_paid)
               : WEFT_OK;
}

/* One solve in progress. */
#ifndef WEFT_SOLVE_RUN_H
#define WEFT_SOLVE_RUN_H

#include "base/status.h"
#include "solve/krylov.h"

/* A number for each of the two norms. */
typedef struct wf_norms {
    double plain, equilibrated;
} wf_norms;

typedef struct wf_iterate {
    weft_vec *x;       /* borrowed; NULL for zero */
    wf_norms residual; /* relative to b */
    double size;       /* |x| */
    double gain;       /* as wf_run's, when it was made */
} wf_iterate;

/* How far the solve had come at a checkpoint. */
typedef struct wf_checkpoint {
    int64_t iteration;
    double merit, equilibrated; /* the least so far */
} wf_checkpoint;

typedef struct wf_run {
    weft_solver *solver;
    wf_krylov *krylov;
    wf_measurement b;
    double goal;       /* the relative residual that the tolerance asks for */
    double finer_goal; /* once that is met, the equilibrated one that the error asks for; else 0 */
    double gain;       /* about |error| / |r / W|; 0 until known */
    double restarted_gain; /* the sum over the cycles that a restart has cut short */
    double secured_size;   /* |x| when only the proof of the gain was left to do; else 0 */
    wf_iterate start, current, best;
    double unit;     /* by which solver->r is divided */
    bool r_is_stale; /* solver->r is not the residual of `current` */

    wf_norms rounding; /* the relative residual that rounding x causes; zero until measured */
    double margin;     /* cycles aim this far under the goal */
    int misses;        /* cycles in a row that gained nothing */
    int norm_changes;
    bool has_failed_in[2]; /* the present method, by form.is_equilibrated */
    wf_checkpoint pass;    /* where the last pass through the methods began */
    bool is_thorough;      /* this pass is not the brief one */
    bool has_sought_null_vector, has_tried_cg, has_solved_noise;

    int64_t method_began, next_checkpoint;
    int64_t limit;         /* on result.iterations */
    wf_checkpoint granted; /* where that was last set */
    wf_checkpoint checkpoint;

    int64_t next_report, steps_counted; /* of foresight.c */

    int64_t choice_began, next_look; /* of policy.c, as are the rest of these */
    double first_merit;              /* with the present preconditioner */
    wf_checkpoint last_look;
    weft_precond next_choice; /* that the last look found; auto for none */
    bool jacobi_has_failed;
    weft_reason factors_verdict; /* why factors have failed, if they have */

    double estimate;  /* the method's own plain relative residual */
    int64_t reported; /* the iteration that the monitor saw last */
    bool stopped;     /* by the monitor */
    bool reports_from_cycle;

    wf_halt halt; /* of the last cycle */
    weft_solve_result result;
} wf_run;

/* What one cycle did. */
typedef struct wf_cycle {
    wf_aim aim;
    wf_iterate from;
    int64_t steps, best_step;
    double best_merit;
    double own_norm; /* the method's own relative residual, in its norm */

    double left; /* the share of the residual that remains */
} wf_cycle;

/* ---- monitor.c ---- */

/* Tells the monitor of the present iteration, unless it knows. False asks to stop. */
bool wf_report(wf_run *run, bool is_in_cycle);

/* ---- iterate.c ---- */

/* The measured residual, relative to b. */
wf_norms wf_relative(const wf_run *run, const wf_measurement *found);

/* One number by which residuals compare: the norm that has further to go. */
double wf_merit_of(const wf_run *run, wf_norms residual);

/* The one of the two that the method's inner product takes, or that is nearer to the error. */
double wf_in_own_norm(const wf_run *run, wf_norms residual);

bool wf_meets_goal(const wf_run *run, wf_norms residual);

/* The equilibrated relative residual that the rounding of this x is known to hide. */
double wf_hidden_by_rounding(const wf_run *run, const wf_iterate *iterate);

/* Whether the limit on iterations is reached. */
bool wf_is_spent(const wf_run *run);

/* The user wants the last iterate, whatever its residual: the monitor has stopped there, or there
 * is no tolerance to meet and the error has fallen at each step. */
bool wf_keeps_last(const wf_run *run);

/* For a cycle from run->current. */
wf_aim wf_aim_of(const wf_run *run);

/* Runs a cycle from run->current, and moves that and run->best on if it gives a better x. */
weft_status wf_improve(wf_run *run, wf_cycle *cycle);

/* Moves the x that has met the goal out of y, so that more cycles can follow. */
weft_status wf_set_best_aside(wf_run *run);

/* ---- accuracy.c ---- */

/* A solve that starts from x may take too few steps to find the gain, so it has the last one's. */
void wf_recall_gain(wf_run *run);

/* What the method has found, by the state that was read last. */
double wf_gain_of_cycle(const wf_run *run);

/* After a cycle, with the iterate that it gave. */
void wf_add_gain(wf_run *run, const wf_cycle *cycle, wf_iterate *to);

/* Adds the error to a cycle's aim, unless the user has given a tolerance. */
void wf_aim_at_error(const wf_run *run, wf_aim *aim);

/* Whether the error of run->best is small, or does not count. If not, the second gives the
 * equilibrated relative residual at which it would be. */
bool wf_error_is_small(const wf_run *run);
double wf_residual_for_error(const wf_run *run);

/* The same for the doubt that the matrix gives cause for, without that of values that are new. */
bool wf_error_seems_small(const wf_run *run);

/* Whether the values are new, so that a solve has to show that no eigenvalue hides. */
bool wf_has_gain_to_prove(const wf_run *run);

/* Whether run->best would do, and the cycles go on only since the values are new. */
bool wf_is_only_proving(const wf_run *run);

/* Before a solve with new values ends. Where noise shows a far greater gain, it raises run's. */
weft_status wf_prove_with_noise(wf_run *run, bool *has_found_more);

/* The relative residual at which a solve that is worth weighing may be expected to end. */
double wf_goal_expected(const wf_run *run);

/* With factors: finds the gain for the rounding of run->best itself, which r holds. */
weft_status wf_sharpen_gain(wf_run *run);

/* Completes a verdict with the error of run->best. */
void wf_state_error(wf_run *run);

/* ---- hidden.c ---- */

/* Whether CG has halted at an eigenvalue that another method can take: a negative one, or one that
 * lies all in a faint asymmetry. */
bool wf_is_beyond_cg(const wf_run *run, wf_halt halt);

/* The gain that the present method shows on noise, in steps that are not counted; infinite if they
 * meet a null vector. It is more patient with one over `enough`. A brief search can miss an
 * eigenvector that is spread over many rows with both signs. */
weft_status wf_find_hidden_gain(wf_run *run, bool is_brief, double enough, double *gain,
                                bool *has_diverged);

/* ---- verdict.c ---- */

/* Starts or goes on with this method. */
weft_status wf_use_method(wf_run *run, weft_method name);

/* Whether CG could take over, as A is a symmetric matrix with scaled rows. */
weft_status wf_cg_could_take_over(wf_run *run, bool *could);

/* Runs cycles until there is a verdict, and leaves that in run->result's `reason` and `converged`,
 * and the x to return in run->best. A status other than WEFT_OK is that of a failed call. */
weft_status wf_iterate_to_verdict(wf_run *run);

/* ---- stagnation.c ---- */

/* Whether the limit on iterations ends the solve: the user gave it, or gave no tolerance. */
bool wf_has_fixed_limit(const wf_run *run);

/* Sets the limit on iterations for an attempt: one method in one norm. The default limit holds for
 * each attempt, and the user's for all together. */
void wf_set_limit(wf_run *run);

/* At run->limit: grants the default limit again if the steps under it have gained a digit. */
void wf_extend_limit(wf_run *run, wf_checkpoint now);

/* Auto's first pass through the methods is a brief one, so that the method that suits the system
 * comes soon. Another follows while the last has gained a digit, or has left something untried. */
void wf_begin_first_pass(wf_run *run);
bool wf_begins_another_pass(wf_run *run);

/* By a method that has failed in one norm. */
bool wf_other_norm_is_worth_trying(const wf_run *run);

/* Sets the first checkpoint for the present method. */
void wf_watch_progress(wf_run *run);

/* Whether the method, which minimises nothing, has had too few steps to be judged by its residual.
 */
bool wf_may_be_on_plateau(const wf_run *run);

/* At run->next_checkpoint: whether the method has stopped gaining. It sets the next one. */
weft_status wf_check_progress(wf_run *run, wf_checkpoint now, bool *has_stagnated);

/* ---- foresight.c ---- */

/* Round the whole solve. */
void wf_foresight_begin(wf_run *run);
void wf_foresight_end(const wf_run *run);

/* After each look. At run->next_report it may renumber the system, and pack matrices. */
weft_status wf_foresight_report(wf_run *run, wf_cycle *cycle);

/* ---- renumber.c ---- */

/* Moves the solve to the matrix's renumbered copy, if that pays with so many more products. */
weft_status wf_renumber_midway(wf_run *run, wf_cycle *cycle, int64_t products, bool *renumbered);

/* ---- weigh.c ---- */

/* The steps that Jacobi takes on a grid of this size. */
double wf_steps_for_size(const weft_solver *solver);

/* Finds for that whether the graph is a plane's, once, and only where it could change the choice.
 */
weft_status wf_sample_graph(const wf_run *run);

/* The cost of a step with the present candidate, and a bound under that of any untried one. */
double wf_step_cost(const wf_run *run);
double wf_least_cost(const wf_run *run);

/* Collective. The cheapest untried candidate within the budget, or WEFT_PRECOND_AUTO. With
 * `may_go_back`, those that were only slow count too. */
weft_status wf_find_cheapest(wf_run *run, double budget, bool may_go_back, weft_precond *found);

/* Whether the direct method can be had, and takes next to no time. */
weft_status wf_is_small(wf_run *run, bool *is_small);

/* Solves with Jacobi add up what they lose against multigrid, until that pays for its set-up. */
void wf_note_loss(const wf_run *run, int64_t steps);
weft_status wf_is_multigrid_paid_for(wf_run *run, bool *is_paid);

/* ---- policy.c ---- */

/* After work on a candidate, which began by setting `earlier` aside. In one process, only a failure
 * of the device is the caller's to hear of. */
weft_status wf_excuse(const weft_solver *solver, weft_status status, wf_failure *earlier);

/* Once the first method is chosen. */
weft_status wf_choose_at_start(wf_run *run);

/* Sets run->next_look. */
void wf_plan_looks(wf_run *run);

/* After each look at a cycle. At run->next_look it may halt that with WF_OUTPACED, and the second
 * then makes the change. */
weft_status wf_look_at_choice(wf_run *run, wf_cycle *cycle);
weft_status wf_follow_look(wf_run *run);

/* After a failure: builds an old multigrid anew or takes the cheapest other candidate, if there is
 * one, and starts again with the first method. */
weft_status wf_move_on(wf_run *run, bool *has_moved);

/* The same for factors that have failed. Another candidate seldom does better, so only one is
 * tried, and briefly. For a singular matrix that is Jacobi. */
weft_status wf_move_on_from_factors(wf_run *run, weft_reason reason, bool *has_moved);

/* Whether multigrid is in use, and there is something to try when it fails. */
bool wf_may_leave_multigrid(const weft_solver *solver);

/* Multigrid and factors magnify the part of b that is out of the range, by up to the root of the
 * rows. So after their verdict, that part may yet be under the tolerance. Factors also put it all
 * on a few rows, so iterating gives the better x. */
bool wf_jacobi_may_pass_singular(const wf_run *run);

/* After a solve that has converged. */
void wf_learn_from_solve(const wf_run *run);

/* ---- singular.c ---- */

/* Both find out whether A is singular and b out of its range. If so, they take from run->best what
 * it has drifted along the null vector. The first asks only whether that x is such a vector. */
weft_status wf_check_drift(wf_run *run, bool *is_singular);
weft_status wf_diagnose_singular(wf_run *run, bool *is_singular);

/* The same search, where A has to be shown regular. It may end with neither answer. */
weft_status wf_check_regularity(wf_run *run, bool *is_regular, bool *is_singular);

#endif

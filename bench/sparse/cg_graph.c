/* cuSPARSE and cuBLAS at their best: no scalar comes to the host, and nothing tests for the end. */
#include "common/gpu.h"
#include "sparse/cg_calls.h"
#include "sparse/cg_kernels.h"

_Static_assert(GPU_STEP_UNIT % 2 == 0,
               "p and z must be back in their places at the end of a graph");

typedef struct graph_cg {
    peer_cg cg;
    cg_scalars *scalars; /* in device memory */
    cudaGraphExec_t steps;
} graph_cg;

static weft_status dot(const peer_cg *cg, const double *x, const double *y, double *result) {
    return CUBLAS(cublasDdot(cuda_blas, cg->reference->n, x, 1, y, 1, result));
}

static weft_status axpy(const peer_cg *cg, const double *a, const double *x, double *y) {
    return CUBLAS(cublasDaxpy(cuda_blas, cg->reference->n, a, x, 1, y, 1));
}

static weft_status queue_start(graph_cg *self) {
    TRY(peer_cg_start(&self->cg));
    return dot(&self->cg, self->cg.r, self->cg.p, &self->scalars->rz);
}

static weft_status queue_steps(graph_cg *self) {
    peer_cg *cg = &self->cg;
    cg_scalars *s = self->scalars;
    for (int i = 0; i < GPU_STEP_UNIT; i++) {
        TRY(cg->product->peer->multiply(cg->product->handle, cg->p, cg->q));
        TRY(dot(cg, cg->p, cg->q, &s->pq));
        TRY(gpu_find_alpha(s));
        TRY(axpy(cg, &s->alpha, cg->p, cg->x));
        TRY(axpy(cg, &s->minus_alpha, cg->q, cg->r));
        TRY(dot(cg, cg->r, cg->r, &s->rr));
        TRY(gpu_scale(cg->reference->n, cg->inverse_diagonal, cg->r, cg->z));
        TRY(dot(cg, cg->r, cg->z, &s->next_rz));
        TRY(gpu_find_beta(s));
        TRY(axpy(cg, &s->beta, cg->p, cg->z));
        peer_cg_swap(cg);
    }
    return WEFT_OK;
}

static weft_status with_device_scalars(weft_status (*queue)(graph_cg *), graph_cg *self) {
    TRY(CUBLAS(cublasSetPointerMode(cuda_blas, CUBLAS_POINTER_MODE_DEVICE)));
    weft_status status = queue(self);
    cublasSetPointerMode(cuda_blas, CUBLAS_POINTER_MODE_HOST);
    return status;
}

/* The capture ends even after a failure, since the other peers share the stream. */
static weft_status capture(graph_cg *self) {
    cudaGraph_t graph = NULL;
    TRY(CUDA(cudaStreamBeginCapture(cuda_stream, cudaStreamCaptureModeRelaxed)));
    weft_status status = with_device_scalars(queue_steps, self);
    cudaError_t end_of_capture = cudaStreamEndCapture(cuda_stream, &graph);
    if (status == WEFT_OK)
        status = CUDA(end_of_capture);
    if (status == WEFT_OK)
        status = CUDA(cudaGraphInstantiate(&self->steps, graph, 0));
    if (graph)
        cudaGraphDestroy(graph);
    cudaGetLastError();
    return status;
}

static weft_status prepare(graph_cg *self) {
    TRY(peer_cg_prepare(&self->cg));
    self->scalars = cuda_platform.alloc(sizeof *self->scalars);
    TRY(status_of(self->scalars));
    /* Once outside the capture, so that the libraries have loaded their kernels. */
    TRY(with_device_scalars(queue_start, self));
    TRY(with_device_scalars(queue_steps, self));
    TRY(cuda_platform.wait());
    return capture(self);
}

static weft_status solve(void *state, int64_t steps) {
    graph_cg *self = state;
    TRY(with_device_scalars(queue_start, self));
    for (int64_t done = 0; done < steps; done += GPU_STEP_UNIT)
        TRY(CUDA(cudaGraphLaunch(self->steps, cuda_stream)));
    return cuda_platform.wait();
}

static weft_status check(void *state) {
    return peer_cg_check(state, solve);
}

static void release(void *state) {
    graph_cg *self = state;
    if (self->steps)
        cudaGraphExecDestroy(self->steps);
    cudaFree(self->scalars);
    peer_cg_release(&self->cg);
}

static const contender_calls calls = {solve, check, release};

void enter_cg_graph(race *field, const peer_product *product, const cg_reference *reference) {
    graph_cg state = {.cg = {.product = product, .reference = reference}};
    contender *entry = race_add(field, SIDE_GRAPH, "cuSPARSE graph", &calls, &state, sizeof state);
    contender_survives(entry, prepare(entry->state));
}

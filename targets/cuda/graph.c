/* Graphs, and loops as WHILE nodes.
 *
 * A turn of a WHILE node costs several microseconds, so its body holds several rounds. A gate
 * kernel before each round tests the stop. Once it has halted the loop, the kernels left in the
 * body find their guard set and return at once. The gate cannot be folded into a round's first
 * kernel, whose early groups may set the stop before its late ones have started. Halted kernels
 * cost time too, so a loop that cannot fill half a turn gets a body of one round. */
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "launch.h"

enum {
    MOST_ROUNDS_A_TURN = 16,
    MOST_NODES_A_TURN = 64,
    /* Even a halted group must be scheduled, and long rounds hide the cost of a turn anyway. */
    MOST_GROUPS_A_TURN = 1 << 16,
    STATE_BYTES = 256, /* see service.ptx */
    GUARD_OFFSET = 128
};

typedef enum graph_form { ONCE, SHORT_LOOP, LONG_LOOP, FORMS } graph_form;

typedef struct cuda_graph {
    wf_cuda_device *device;
    CUgraphExec forms[FORMS];     /* each is made when it is first launched */
    wf_cuda_partition *partition; /* in which they run */
    CUdeviceptr state;
    int count;
    weft_command commands[]; /* and then their arguments */
} cuda_graph;

/* A graph that grows at its end. */
typedef struct node_chain {
    const wf_cuda_device *device;
    CUcontext context; /* in which its nodes run */
    CUgraph graph;
    CUgraphNode last;
    bool last_is_ours; /* one of weft's kernels, which wait for the one before themselves */
} node_chain;

static weft_status append(node_chain *chain, CUgraphNodeParams *node, bool is_ours) {
    static const CUgraphEdgeData early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                          .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    bool overlaps = chain->device->overlaps && is_ours && chain->last_is_ours;
    CUgraphNode before = chain->last;
    chain->last_is_ours = is_ours;
    return WF_CUDA_IN(chain->context, cuGraphAddNode_v2, &chain->last, chain->graph,
                      before ? &before : NULL, overlaps ? &early : NULL, before != NULL, node);
}

static weft_status append_launch(node_chain *chain, wf_cuda_launch *launch) {
    CUgraphNodeParams node = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    node.kernel.func = launch->function;
    node.kernel.gridDimX = launch->grid.groups[0];
    node.kernel.gridDimY = launch->grid.groups[1];
    node.kernel.gridDimZ = launch->grid.groups[2];
    node.kernel.blockDimX = launch->grid.lanes[0];
    node.kernel.blockDimY = launch->grid.lanes[1];
    node.kernel.blockDimZ = launch->grid.lanes[2];
    node.kernel.sharedMemBytes = launch->grid.local_bytes;
    node.kernel.kernelParams = launch->parameters;
    node.kernel.ctx = chain->context;
    return append(chain, &node, !launch->is_native);
}

static weft_status append_transfer(node_chain *chain, const weft_command *command) {
    CUgraphNodeParams node = {.type = CU_GRAPH_NODE_TYPE_MEMSET};
    if (command->kind == WEFT_COMMAND_MEMSET) {
        node.memset = (CUDA_MEMSET_NODE_PARAMS_v2){.dst = (uintptr_t)command->to,
                                                   .value = command->value,
                                                   .elementSize = 1,
                                                   .width = command->bytes,
                                                   .height = 1,
                                                   .ctx = chain->context};
        return append(chain, &node, false);
    }
    node.type = CU_GRAPH_NODE_TYPE_MEMCPY;
    node.memcpy.copyCtx = chain->context;
    node.memcpy.copyParams = (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                             .srcDevice = (uintptr_t)command->from,
                                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                             .dstDevice = (uintptr_t)command->to,
                                             .WidthInBytes = command->bytes,
                                             .Height = 1,
                                             .Depth = 1};
    return append(chain, &node, false);
}

static weft_status append_round(node_chain *chain, const cuda_graph *graph, CUdeviceptr guard) {
    for (const weft_command *command = graph->commands; command < graph->commands + graph->count;
         command++) {
        if (command->kind != WEFT_COMMAND_KERNEL) {
            WF_TRY(append_transfer(chain, command));
            continue;
        }
        wf_cuda_launch launch;
        wf_cuda_launch_of(&command->kernel, &launch);
        launch.guard = guard;
        WF_TRY(append_launch(chain, &launch));
    }
    return WEFT_OK;
}

static int rounds_a_turn(const cuda_graph *graph) {
    int64_t groups = 0;
    for (int i = 0; i < graph->count; i++) {
        if (graph->commands[i].kind != WEFT_COMMAND_KERNEL ||
            graph->commands[i].kernel.kind == WEFT_KERNEL_NATIVE)
            return 1; /* only weft's kernels have a guard */
        groups += graph->commands[i].kernel.groups;
    }
    int64_t rounds =
        wf_min(MOST_NODES_A_TURN / (graph->count + 1), MOST_GROUPS_A_TURN / wf_max(groups, 1));
    return (int)wf_max(1, wf_min(rounds, MOST_ROUNDS_A_TURN));
}

static weft_status append_loop(node_chain *chain, const cuda_graph *graph, int rounds) {
    const wf_cuda_device *device = graph->device;
    CUgraphConditionalHandle condition = 0;
    WF_TRY(WF_CUDA_IN(chain->context, cuGraphConditionalHandleCreate, &condition, chain->graph,
                      chain->context, 1, CU_GRAPH_COND_ASSIGN_DEFAULT));
    wf_cuda_launch gate;
    const uint64_t slots[] = {graph->state, condition};
    wf_cuda_service_launch(device->gate, 1, slots, WF_COUNT(slots), &gate);
    WF_TRY(append_launch(chain, &gate));

    CUgraphNodeParams node = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    node.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){
        .handle = condition, .type = CU_GRAPH_COND_TYPE_WHILE, .size = 1, .ctx = chain->context};
    WF_TRY(append(chain, &node, false));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the driver has set it */
    node_chain body = {device, chain->context, .graph = node.conditional.phGraph_out[0]};
    for (int round = 0; round < rounds; round++) {
        WF_TRY(append_round(&body, graph, round ? graph->state + GUARD_OFFSET : 0));
        WF_TRY(append_launch(&body, &gate));
    }
    return WEFT_OK;
}

static weft_status build(const cuda_graph *graph, CUcontext context, graph_form form,
                         CUgraphExec *made) {
    node_chain chain = {graph->device, .context = context};
    WF_TRY(WF_CUDA_IN(context, cuGraphCreate, &chain.graph, 0));
    weft_status status =
        form == ONCE ? append_round(&chain, graph, 0)
                     : append_loop(&chain, graph, form == LONG_LOOP ? rounds_a_turn(graph) : 1);
    if (status == WEFT_OK)
        status = WF_CUDA_IN(context, cuGraphInstantiateWithFlags, made, chain.graph, 0);
    (void)WF_CUDA_RESULT(context, cuGraphDestroy, chain.graph);
    return status;
}

static weft_status instantiate(const cuda_graph *graph, graph_form form, CUgraphExec *made) {
    if (!graph->partition)
        return build(graph, graph->device->context, form, made);
    pthread_mutex_lock(&graph->device->partitions.lock);
    weft_status status = build(graph, graph->partition->context, form, made);
    pthread_mutex_unlock(&graph->device->partitions.lock);
    return status;
}

/* A node runs where it was made to, whatever stream launches it. */
static void move_graph(cuda_graph *graph, wf_cuda_partition *partition) {
    CUcontext context = graph->device->context;
    for (CUgraphExec *exec = graph->forms; exec < graph->forms + FORMS; exec++) {
        if (*exec)
            (void)WF_CUDA_RESULT(context, cuGraphExecDestroy, *exec);
        *exec = NULL;
    }
    wf_cuda_partition_retain(&graph->device->partitions, partition);
    wf_cuda_partition_release(&graph->device->partitions, graph->partition);
    graph->partition = partition;
}

/* The loop's terms travel as a kernel's arguments, so they can change while the graph stays. */
static weft_status begin_loop(cuda_graph *graph, const wf_cuda_stream *stream,
                              const weft_loop *loop) {
    if (!graph->state)
        WF_TRY(WF_CUDA_IN(graph->device->context, cuMemAlloc, &graph->state, STATE_BYTES));
    uintptr_t stop = (uintptr_t)loop->stop;
    uint64_t mask = loop->stop_mask & UINT64_MAX >> (64 - 8 * loop->stop_bytes);
    const uint64_t slots[] = {graph->state, stop - stop % 8, mask << 8 * (stop % 8),
                              (uint64_t)loop->max, (uintptr_t)loop->count};
    wf_cuda_launch launch;
    wf_cuda_service_launch(graph->device->begin_loop, 1, slots, WF_COUNT(slots), &launch);
    return wf_cuda_launch_on(stream, &launch);
}

weft_status wf_cuda_graph_launch(weft_target_graph *handle, weft_target_stream *target_stream,
                                 const weft_loop *loop) {
    cuda_graph *graph = (cuda_graph *)handle;
    wf_cuda_stream *stream = (wf_cuda_stream *)target_stream;
    stream->drained = false;
    if (graph->partition != stream->partition)
        move_graph(graph, stream->partition);
    if (loop)
        WF_TRY(begin_loop(graph, stream, loop));
    graph_form form = !loop ? ONCE : loop->max <= rounds_a_turn(graph) / 2 ? SHORT_LOOP : LONG_LOOP;
    CUgraphExec *exec = &graph->forms[form];
    if (!*exec)
        WF_TRY(instantiate(graph, form, exec));
    return WF_CUDA_IN(graph->device->context, cuGraphLaunch, *exec, stream->queue);
}

static size_t arg_bytes(const weft_command *command) {
    return command->kind == WEFT_COMMAND_KERNEL
               ? (size_t)command->kernel.arg_count * sizeof(weft_arg)
               : 0;
}

weft_status wf_cuda_graph_create(weft_target_device *device, const weft_command *commands,
                                 int count, weft_target_graph **handle) {
    size_t bytes = sizeof(cuda_graph);
    for (int i = 0; i < count; i++)
        bytes += sizeof *commands + arg_bytes(&commands[i]);
    cuda_graph *graph = wf_calloc(1, bytes);
    if (!graph)
        return WEFT_NO_MEMORY;
    graph->device = (wf_cuda_device *)device;
    graph->count = count;
    char *args = (char *)&graph->commands[count];
    for (int i = 0; i < count; args += arg_bytes(&commands[i++])) {
        graph->commands[i] = commands[i];
        if (arg_bytes(&commands[i]))
            graph->commands[i].kernel.args =
                memcpy(args, commands[i].kernel.args, arg_bytes(&commands[i]));
    }
    *handle = (weft_target_graph *)graph;
    return WEFT_OK;
}

void wf_cuda_graph_destroy(weft_target_graph *handle) {
    cuda_graph *graph = (cuda_graph *)handle;
    move_graph(graph, NULL);
    if (graph->state)
        (void)WF_CUDA_RESULT(graph->device->context, cuMemFree, graph->state);
    free(graph);
}

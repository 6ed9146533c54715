#include "src/operators/fused/hoist.h"

#include <stdalign.h>

#include "src/engine/parallel.h"
#include "src/platform/stack.h"

enum {
  // The bytes that hold all the hoisted values of one box.
  buffer_size = lutra_has_small_stack ? 512 : 2048,
  // If each element of a value is used less often than this, hoisting it saves too little.
  least_uses = 3,
  // The cost that hoisting a value must save: about that of planning its program at each run.
  least_saving = 16384,
};

// What each value depends on.
struct dependencies {
  // A bit for each dimension that it varies along.
  unsigned dimensions[lutra_most_values];
  // A bit for each value that it is made from, and for itself.
  uint64_t sources[lutra_most_values];
};

static void find_dependencies(const struct lutra_graph* graph, const struct lutra_map_plan* plan,
                              struct dependencies* dependencies) {
  for (size_t value = 0; value < graph->values; value++) {
    dependencies->dimensions[value] = 0;
    dependencies->sources[value] = UINT64_C(1) << value;
    for (size_t d = 0; value < graph->inputs && d < plan->loops.rank; d++)
      dependencies->dimensions[value] |= (unsigned)(plan->strides[value][d] != 0) << d;
    for (size_t i = 0; value >= graph->inputs && i < lutra_most_kernel_inputs; i++) {
      const size_t operand = node_of(graph, value)->operands[i];
      dependencies->dimensions[value] |= dependencies->dimensions[operand];
      dependencies->sources[value] |= dependencies->sources[operand];
    }
  }
}

static bool pays_to_hoist(const struct lutra_graph* graph, const struct lutra_map_plan* plan,
                          const struct dependencies* dependencies, size_t value) {
  size_t uses = 1, cost = 0;
  for (size_t d = 0; d < plan->loops.rank; d++)
    uses *= dependencies->dimensions[value] >> d & 1 ? 1 : plan->loops.extents[d];
  for (size_t source = graph->inputs; source <= value; source++)
    cost += dependencies->sources[value] >> source & 1
                ? cost_of(node_of(graph, source)->step.kernel)
                : 0;
  // Filling a tile with a constant costs no more than reading it would.
  const bool is_constant = node_of(graph, value)->operands[0] == value;
  return uses >= least_uses && !is_constant &&
         // NOLINTNEXTLINE(clang-analyzer-core.*): the value's own step has a cost.
         plan->elements - plan->elements / uses >= least_saving / cost;
}

// Returns false if there are too many.
static bool list_inputs(uint64_t values, struct lutra_subgraph* subgraph) {
  for (subgraph->input_count = 0; values != 0; values &= values - 1) {
    if (subgraph->input_count == LUTRA_FUSED_MAX_INPUTS) return false;
    subgraph->inputs[subgraph->input_count++] = (uint8_t)__builtin_ctzll(values);
  }
  return true;
}

// Walks back from the outputs, and hoists the first value on each path that is worth it. Returns a
// bit for each value that the main program reads: the hoisted ones, and the inputs that it needs.
static uint64_t choose_values(const struct lutra_graph* graph, const struct lutra_map_plan* plan,
                              const struct dependencies* dependencies,
                              struct lutra_hoisting* hoisting) {
  const uint64_t graph_inputs = (UINT64_C(1) << graph->inputs) - 1;
  uint64_t needed = 0, hoisted = 0;
  for (size_t i = 0; i < graph->output_count; i++) needed |= UINT64_C(1) << graph->outputs[i];
  hoisting->count = 0;
  for (size_t value = graph->values; value-- > graph->inputs;) {
    if ((needed >> value & 1) == 0) continue;
    if (hoisting->count < lutra_most_hoisted && pays_to_hoist(graph, plan, dependencies, value)) {
      struct lutra_hoisted_program* own = &hoisting->programs[hoisting->count++];
      own->subgraph = (struct lutra_subgraph){.output_count = 1, .outputs = {(uint8_t)value}};
      list_inputs(dependencies->sources[value] & graph_inputs, &own->subgraph);
      own->dimensions = dependencies->dimensions[value];
      hoisted |= UINT64_C(1) << value;
      continue;
    }
    for (size_t i = 0; i < lutra_most_kernel_inputs; i++)
      needed |= UINT64_C(1) << node_of(graph, value)->operands[i];
  }
  return hoisted | (needed & graph_inputs);
}

// The bytes of the buffer that each hoisted value has.
static size_t share_of_buffer(const struct lutra_hoisting* hoisting) {
  return buffer_size / hoisting->count / 64 * 64;
}

// The inner dimensions get the room first, so that the rows of a box are long.
static void choose_box(const struct lutra_map_plan* plan, struct lutra_hoisting* hoisting) {
  size_t room[lutra_most_hoisted];
  for (size_t i = 0; i < hoisting->count; i++) {
    const struct lutra_program* program = &hoisting->programs[i].program;
    room[i] = share_of_buffer(hoisting) / program->element_sizes[program->inputs];
  }
  for (size_t d = 0; d < plan->loops.rank; d++) {
    size_t* extent = &hoisting->box[d];
    *extent = plan->loops.extents[d];
    for (size_t i = 0; i < hoisting->count; i++) {
      if (hoisting->programs[i].dimensions >> d & 1) *extent = size_min(*extent, room[i]);
    }
    for (size_t i = 0; i < hoisting->count; i++)
      room[i] /= hoisting->programs[i].dimensions >> d & 1 ? *extent : 1;
    hoisting->boxes.extents[d] = divide_up(plan->loops.extents[d], *extent);
  }
  hoisting->boxes.rank = plan->loops.rank;
}

bool lutra_plan_hoisting(const struct lutra_graph* graph, const struct lutra_map_plan* plan,
                         struct lutra_instruction* instructions, struct lutra_hoisting* hoisting) {
  if (plan->elements <= lutra_few_elements) return false;
  struct dependencies dependencies;
  find_dependencies(graph, plan, &dependencies);
  const uint64_t read = choose_values(graph, plan, &dependencies, hoisting);
  struct lutra_hoisted_program* rest = &hoisting->programs[hoisting->count];
  if (hoisting->count == 0 || !list_inputs(read, &rest->subgraph)) return false;
  rest->subgraph.output_count = (uint8_t)graph->output_count;
  memcpy(rest->subgraph.outputs, graph->outputs, sizeof graph->outputs);
  rest->dimensions = UINT8_MAX;
  for (size_t i = 0; i <= hoisting->count; i++) {
    struct lutra_hoisted_program* each = &hoisting->programs[i];
    lutra_schedule(graph, &each->subgraph, instructions, &each->program);
    instructions += each->program.length;
  }
  choose_box(plan, hoisting);
  return true;
}

struct job {
  const struct lutra_elementwise* op;
  const struct lutra_hoisting* hoisting;
  // A copy that prefetches or not by the size of the whole tensors, and not that of a box.
  struct lutra_target target;
  // The threads for each box, if there are too few boxes to divide among them.
  pthreadpool_t threadpool;
};

struct box {
  size_t starts[LUTRA_MAX_DIMS], extents[LUTRA_MAX_DIMS];
  char* buffer;
};

// These two give a program's operand its strides, and return its address.
static char* place_in_tensor(const struct job* job, const struct box* box, size_t tensor,
                             struct lutra_map_plan* plan, size_t operand) {
  char* address = job->op->base.addresses[tensor];
  for (size_t d = 0; d < plan->loops.rank; d++) {
    plan->strides[operand][d] = job->op->plan.strides[tensor][d];
    address += box->starts[d] * plan->strides[operand][d];
  }
  return address;
}

static char* place_in_buffer(const struct job* job, const struct box* box, size_t value,
                             struct lutra_map_plan* plan, size_t operand) {
  const struct lutra_hoisted_program* own = job->hoisting->programs;
  while (own->subgraph.outputs[0] != value) own++;
  size_t stride = own->program.element_sizes[own->program.inputs];
  for (size_t d = 0; d < plan->loops.rank; d++) {
    const bool varies = own->dimensions >> d & 1;
    plan->strides[operand][d] = varies ? (ptrdiff_t)stride : 0;
    stride *= varies ? box->extents[d] : 1;
  }
  return box->buffer + (size_t)(own - job->hoisting->programs) * share_of_buffer(job->hoisting);
}

static void run_program(const struct job* job, const struct box* box, size_t number) {
  const struct lutra_hoisted_program* each = &job->hoisting->programs[number];
  const struct lutra_subgraph* subgraph = &each->subgraph;
  const size_t inputs = job->op->program.inputs;
  const bool is_main = number == job->hoisting->count;
  struct lutra_map_plan plan;
  char* addresses[lutra_most_operands];
  plan.loops.rank = job->op->plan.loops.rank;
  for (size_t d = 0; d < plan.loops.rank; d++)
    plan.loops.extents[d] = each->dimensions >> d & 1 ? box->extents[d] : 1;
  for (size_t i = 0; i < subgraph->input_count; i++)
    addresses[i] = (subgraph->inputs[i] < inputs ? place_in_tensor : place_in_buffer)(
        job, box, subgraph->inputs[i], &plan, i);
  for (size_t i = 0, operand = subgraph->input_count; i < subgraph->output_count; i++, operand++) {
    addresses[operand] = is_main ? place_in_tensor(job, box, inputs + i, &plan, operand)
                                 : place_in_buffer(job, box, subgraph->outputs[i], &plan, operand);
  }
  lutra_plan_map(&plan, &each->program, &job->target);
  lutra_run_map(&plan, &each->program, &job->target, addresses, is_main ? job->threadpool : NULL);
}

static void run_boxes(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_map_plan* plan = &job->op->plan;
  alignas(64) char buffer[buffer_size];
  struct box box = {.buffer = buffer};
  struct lutra_iterator at;
  begin_iterating(&at, &job->hoisting->boxes, 0, begin);
  for (; begin < end; begin++, advance(&at, 1)) {
    for (size_t d = 0; d < plan->loops.rank; d++) {
      box.starts[d] = at.indices[d] * job->hoisting->box[d];
      box.extents[d] = size_min(job->hoisting->box[d], plan->loops.extents[d] - box.starts[d]);
    }
    for (size_t i = 0; i <= job->hoisting->count; i++) run_program(job, &box, i);
  }
}

void lutra_run_hoisting(const struct lutra_elementwise* op, const struct lutra_hoisting* hoisting,
                        pthreadpool_t threadpool) {
  // With fewer, the threads' shares would be too uneven.
  enum { least_boxes_for_thread = 4 };
  const size_t boxes = count_iterations(&hoisting->boxes);
  const size_t cost = hoisting->programs[hoisting->count].program.cost;
  const bool shares_boxes =
      boxes >= least_boxes_for_thread * lutra_useful_threads(threadpool, op->plan.elements, cost);
  struct job job = {op, hoisting, op->base.target, shares_boxes ? NULL : threadpool};
  job.target.tuning.least_prefetched_size = op->plan.prefetched != 0 ? 0 : SIZE_MAX;
  lutra_parallelize(shares_boxes ? threadpool : NULL, run_boxes, &job, boxes, 1,
                    op->plan.elements / boxes * cost);
}

// Turns a subgraph into a program: lists the steps that it needs, and allocates their registers.
#include "src/operators/fused/graph.h"

struct schedule {
  const struct lutra_graph* graph;
  const struct lutra_subgraph* subgraph;
  // A bit for each value that the program is given, and for each that it computes.
  uint64_t given, computed;
  // By value: the last value that reads it, and its register.
  uint8_t last_uses[lutra_most_values], registers[lutra_most_values];
  struct lutra_instruction* instructions;
  struct lutra_program* program;
};

static bool is_computed(const struct schedule* schedule, size_t value) {
  return schedule->computed >> value & 1;
}

// A joined kernel cannot be used if one of the values that it absorbs is an input of the subgraph.
static const struct lutra_node* node_for(const struct schedule* schedule, size_t value) {
  const struct lutra_node* node = node_of(schedule->graph, value);
  return node->joined != NULL && (node->absorbed & schedule->given) == 0 ? node->joined : node;
}

static void find_last_uses(struct schedule* schedule) {
  const struct lutra_graph* graph = schedule->graph;
  const struct lutra_subgraph* subgraph = schedule->subgraph;
  uint8_t* last_uses = schedule->last_uses;
  for (size_t i = 0; i < subgraph->output_count; i++)
    last_uses[subgraph->outputs[i]] = (uint8_t)graph->values;
  for (size_t value = graph->values; value-- > graph->inputs;) {
    if (last_uses[value] == 0 || schedule->given >> value & 1) continue;
    schedule->computed |= UINT64_C(1) << value;
    for (size_t i = 0; i < lutra_most_kernel_inputs; i++) {
      const size_t operand = node_for(schedule, value)->operands[i];
      if (last_uses[operand] == 0) last_uses[operand] = (uint8_t)value;
    }
  }
}

// An output may share memory with an input, so it must not be written before that input's last use.
static bool may_clobber_input(const struct schedule* schedule, size_t value) {
  const uint8_t* sizes = schedule->graph->element_sizes;
  for (size_t i = 0; i < schedule->subgraph->input_count; i++) {
    const size_t input = schedule->subgraph->inputs[i];
    if (schedule->last_uses[input] > value && sizes[input] == sizes[value]) return true;
  }
  return false;
}

// Gives an output's register to its value, and to the chain of values that leads there if each is
// last read by the next. Working in place needs fewer temporaries. Returns a bit for each of those
// values.
static uint64_t place_in_outputs(struct schedule* schedule) {
  const struct lutra_graph* graph = schedule->graph;
  uint64_t placed = 0;
  for (size_t i = 0; i < schedule->subgraph->output_count; i++) {
    size_t value = schedule->subgraph->outputs[i];
    while (is_computed(schedule, value) && (placed >> value & 1) == 0 &&
           !may_clobber_input(schedule, value)) {
      placed |= UINT64_C(1) << value;
      schedule->registers[value] = (uint8_t)(schedule->subgraph->input_count + i);
      const size_t a = node_for(schedule, value)->operands[0];
      if (schedule->last_uses[a] == value && graph->element_sizes[a] == graph->element_sizes[value])
        value = a;
    }
  }
  return placed;
}

static void append(struct schedule* schedule, struct lutra_instruction instruction) {
  struct lutra_program* program = schedule->program;
  schedule->instructions[program->length++] = instruction;
  program->cost += (uint32_t)cost_of(instruction.step->kernel);
  if (count_inputs(instruction.step->kernel) == 1)
    program->may_repeat &= (uint16_t) ~(UINT64_C(1) << instruction.inputs[0]);
}

static void append_nodes(struct schedule* schedule) {
  const struct lutra_graph* graph = schedule->graph;
  struct lutra_program* program = schedule->program;
  uint8_t* registers = schedule->registers;
  const uint64_t placed = place_in_outputs(schedule);
  // A bit for each register.
  const uint64_t operands = (UINT64_C(1) << program->operands) - 1;
  uint64_t busy = operands;
  for (size_t value = graph->inputs; value < graph->values; value++) {
    if (!is_computed(schedule, value)) continue;
    if ((placed >> value & 1) == 0) registers[value] = (uint8_t)__builtin_ctzll(~busy);
    busy |= UINT64_C(1) << registers[value];
    program->temporaries =
        (uint8_t)size_max(program->temporaries, bit_width(busy) - program->operands);
    program->temporary_element_size =
        (uint8_t)size_max(program->temporary_element_size, graph->element_sizes[value]);
    const struct lutra_node* node = node_for(schedule, value);
    struct lutra_instruction instruction = {.step = &node->step, .output = registers[value]};
    for (size_t i = 0; i < lutra_most_kernel_inputs; i++) {
      instruction.inputs[i] = registers[node->operands[i]];
      if (schedule->last_uses[node->operands[i]] == value)
        busy &= ~(UINT64_C(1) << instruction.inputs[i]) | operands;
    }
    append(schedule, instruction);
  }
}

void lutra_schedule(const struct lutra_graph* graph, const struct lutra_subgraph* subgraph,
                    struct lutra_instruction* instructions, struct lutra_program* program) {
  struct schedule schedule = {
      .graph = graph, .subgraph = subgraph, .instructions = instructions, .program = program};
  *program = (struct lutra_program){.instructions = instructions,
                                    .inputs = subgraph->input_count,
                                    .operands = subgraph->input_count + subgraph->output_count,
                                    .temporary_element_size = sizeof(uint32_t),
                                    .may_repeat = UINT16_MAX};
  for (uint8_t i = 0; i < subgraph->input_count; i++) {
    program->element_sizes[i] = graph->element_sizes[subgraph->inputs[i]];
    schedule.registers[subgraph->inputs[i]] = i;
    schedule.given |= UINT64_C(1) << subgraph->inputs[i];
  }
  find_last_uses(&schedule);
  append_nodes(&schedule);
  // An output that was computed in another register is copied. Only the graph's own outputs can be.
  for (size_t i = 0; i < subgraph->output_count; i++) {
    const uint8_t from = schedule.registers[subgraph->outputs[i]],
                  to = (uint8_t)(subgraph->input_count + i);
    program->element_sizes[to] = graph->element_sizes[subgraph->outputs[i]];
    if (from != to)
      append(&schedule, (struct lutra_instruction){&graph->copies[i], {from, from, from}, to});
  }
}

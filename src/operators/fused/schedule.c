// From values to registers.
#include "src/engine/tile.h"
#include "src/operators/fused/graph.h"

// For each value, the last one that is made from it. That is 0 if no output needs it.
static void find_last_uses(const struct lutra_graph* graph, uint8_t last_uses[]) {
  memset(last_uses, 0, graph->values);
  for (size_t i = 0; i < graph->output_count; i++)
    last_uses[graph->outputs[i]] = (uint8_t)graph->values;
  for (size_t value = graph->values; value-- > graph->inputs;) {
    for (size_t i = 0; last_uses[value] != 0 && i < lutra_most_kernel_inputs; i++) {
      const size_t operand = node_of(graph, value)->operands[i];
      if (last_uses[operand] == 0) last_uses[operand] = (uint8_t)value;
    }
  }
}

// An output may be in the place of an input, and must then wait until that has been read.
static bool may_clobber_input(const struct lutra_graph* graph, const uint8_t last_uses[],
                              size_t value) {
  for (size_t input = 0; input < graph->inputs; input++) {
    if (last_uses[input] > value && graph->element_sizes[input] == graph->element_sizes[value])
      return true;
  }
  return false;
}

// Gives an output's register to its value, and to the chain of values that leads there if each is
// used up by the next. Working in place keeps the tiles few. The other values' places are 0.
static void place_in_outputs(const struct lutra_graph* graph, const uint8_t last_uses[],
                             uint8_t places[]) {
  memset(places, 0, graph->values);
  for (size_t i = 0; i < graph->output_count; i++) {
    size_t value = graph->outputs[i];
    while (places[value] == 0 && !may_clobber_input(graph, last_uses, value)) {
      places[value] = (uint8_t)(graph->inputs + i);
      const size_t a = node_of(graph, value)->operands[0];
      if (a >= graph->inputs && last_uses[a] == value &&
          graph->element_sizes[a] == graph->element_sizes[value])
        value = a;
    }
  }
}

static void append(struct lutra_program* program, struct lutra_schedule* schedule,
                   struct lutra_instruction instruction) {
  schedule->instructions[program->length++] = instruction;
  program->cost += (uint32_t)cost_of(instruction.step->kernel);
  if (count_inputs(instruction.step->kernel) == 1)
    program->may_repeat &= (uint16_t) ~(UINT64_C(1) << instruction.inputs[0]);
}

// For the outputs whose values are in another register.
static void append_copies(const struct lutra_graph* graph, const struct lutra_target* target,
                          const uint8_t registers[], struct lutra_schedule* schedule,
                          struct lutra_program* program) {
  for (size_t i = 0; i < graph->output_count; i++) {
    const uint8_t from = registers[graph->outputs[i]], to = (uint8_t)(graph->inputs + i);
    if (from == to) continue;
    schedule->copies[i].kernel =
        sized_tile_kernel(target, lutra_tile_copy, program->element_sizes[to]);
    append(program, schedule,
           (struct lutra_instruction){&schedule->copies[i], {from, from, from}, to});
  }
}

void lutra_schedule(const struct lutra_graph* graph, const struct lutra_target* target,
                    struct lutra_schedule* schedule, struct lutra_program* program) {
  const size_t inputs = graph->inputs, operands = inputs + graph->output_count;
  uint8_t last_uses[lutra_most_values], places[lutra_most_values], registers[lutra_most_values];
  find_last_uses(graph, last_uses);
  place_in_outputs(graph, last_uses, places);
  *program = (struct lutra_program){.instructions = schedule->instructions,
                                    .inputs = (uint8_t)inputs,
                                    .operands = (uint8_t)operands,
                                    .temporary_element_size = sizeof(uint32_t),
                                    .may_repeat = UINT16_MAX};
  for (size_t i = 0; i < operands; i++)
    program->element_sizes[i] = graph->element_sizes[i < inputs ? i : graph->outputs[i - inputs]];
  for (size_t input = 0; input < inputs; input++) registers[input] = (uint8_t)input;

  // A bit for each register.
  const uint64_t operand_bits = (UINT64_C(1) << operands) - 1;
  uint64_t busy = operand_bits;
  for (size_t value = inputs; value < graph->values; value++) {
    if (last_uses[value] == 0) continue;
    registers[value] = places[value] != 0 ? places[value] : (uint8_t)__builtin_ctzll(~busy);
    busy |= UINT64_C(1) << registers[value];
    program->temporaries = (uint8_t)size_max(program->temporaries, bit_width(busy) - operands);
    program->temporary_element_size =
        (uint8_t)size_max(program->temporary_element_size, graph->element_sizes[value]);
    const struct lutra_node* node = node_of(graph, value);
    struct lutra_instruction instruction = {.step = &node->step, .output = registers[value]};
    for (size_t i = 0; i < lutra_most_kernel_inputs; i++) {
      instruction.inputs[i] = registers[node->operands[i]];
      if (last_uses[node->operands[i]] == value)
        busy &= ~(UINT64_C(1) << instruction.inputs[i]) | operand_bits;
    }
    append(program, schedule, instruction);
  }
  append_copies(graph, target, registers, schedule, program);
}

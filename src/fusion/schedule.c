// From values to registers.
#include "src/dispatch.h"
#include "src/fusion/graph.h"

// For each value, the last one that is made from it. That is 0 if no output needs it.
static void find_last_uses(const struct lutra_graph* graph, size_t num_outputs,
                           const uint32_t outputs[], uint8_t last_uses[]) {
  memset(last_uses, 0, graph->values);
  for (size_t i = 0; i < num_outputs; i++) last_uses[outputs[i]] = (uint8_t)graph->values;
  for (size_t value = graph->values; value-- > graph->inputs;) {
    if (last_uses[value] == 0) continue;
    const struct lutra_step* step = &graph->steps[value - graph->inputs];
    if (last_uses[step->a] == 0) last_uses[step->a] = (uint8_t)value;
    if (last_uses[step->b] == 0) last_uses[step->b] = (uint8_t)value;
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
static void place_in_outputs(const struct lutra_graph* graph, size_t num_outputs,
                             const uint32_t outputs[], const uint8_t last_uses[],
                             uint8_t places[]) {
  memset(places, 0, graph->values);
  for (size_t i = 0; i < num_outputs; i++) {
    size_t value = outputs[i];
    while (places[value] == 0 && !may_clobber_input(graph, last_uses, value)) {
      places[value] = (uint8_t)(graph->inputs + i);
      const size_t a = graph->steps[value - graph->inputs].a;
      if (a >= graph->inputs && last_uses[a] == value &&
          graph->element_sizes[a] == graph->element_sizes[value])
        value = a;
    }
  }
}

static void append(struct lutra_program* program, struct lutra_step* steps,
                   const struct lutra_step* step) {
  struct lutra_step* last = &steps[program->step_count++];
  if (last != step) *last = *step;
  program->cost += step->kernel->cost;
  if (step->kernel->b_size == 0) program->may_repeat &= (uint16_t) ~(1u << step->a);
}

void lutra_schedule(const struct lutra_graph* graph, size_t num_outputs, const uint32_t outputs[],
                    struct lutra_program* program) {
  const size_t inputs = graph->inputs, operands = inputs + num_outputs;
  uint8_t last_uses[lutra_most_values], places[lutra_most_values], registers[lutra_most_values];
  find_last_uses(graph, num_outputs, outputs, last_uses);
  place_in_outputs(graph, num_outputs, outputs, last_uses, places);
  *program = (struct lutra_program){.steps = graph->steps,
                                    .inputs = (uint8_t)inputs,
                                    .operands = (uint8_t)operands,
                                    .may_repeat = UINT16_MAX};
  for (size_t i = 0; i < operands; i++)
    program->element_sizes[i] = graph->element_sizes[i < inputs ? i : outputs[i - inputs]];
  for (size_t input = 0; input < inputs; input++) registers[input] = (uint8_t)input;

  // A bit for each register.
  const uint32_t operand_bits = (1u << operands) - 1;
  uint32_t busy = operand_bits;
  for (size_t value = inputs; value < graph->values; value++) {
    if (last_uses[value] == 0) continue;
    registers[value] = places[value] != 0 ? places[value] : (uint8_t)__builtin_ctz(~busy);
    busy |= 1u << registers[value];
    program->temporaries = (uint8_t)size_max(program->temporaries, bit_width(busy) - operands);
    struct lutra_step* step = &graph->steps[value - inputs];
    if (last_uses[step->a] == value) busy &= ~(1u << registers[step->a]) | operand_bits;
    if (last_uses[step->b] == value) busy &= ~(1u << registers[step->b]) | operand_bits;
    step->a = registers[step->a];
    step->b = registers[step->b];
    step->y = registers[value];
    append(program, graph->steps, step);
  }
  for (size_t y = inputs; y < operands; y++) {
    const uint8_t a = registers[outputs[y - inputs]];
    if (a == y) continue;
    append(program, graph->steps,
           &(struct lutra_step){
               .kernel = copy_kernel(program->element_sizes[y]), .a = a, .b = a, .y = (uint8_t)y});
  }
}

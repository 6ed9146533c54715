// How far an fp32 function can be from the true value. The suites hold each function to its own.
#pragma once

struct lutra_accuracy {
  // In units of the last place. //test:sweep tries every input of a unary function.
  float ulps;
  // The input that comes closest to that, or the two inputs.
  float worst[2];
  // For x below absolute_below, the bound is this absolute error instead, unless it is 0.
  float absolute, absolute_below;
};

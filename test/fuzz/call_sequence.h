#pragma once

#include <cstddef>
#include <cstdint>

namespace lutra::test {

// Makes calls on a few operators, in an order and with arguments that the bytes decide. A model of
// the lifecycle says which must be refused, and every run is checked against the references. It
// aborts on a fault, and otherwise returns how many runs it checked.
size_t CheckCallSequence(const uint8_t* bytes, size_t size);

}  // namespace lutra::test

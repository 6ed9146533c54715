// The benchmark's tables.
#pragma once

#include "bench/table.h"

namespace lutra::bench {

void UnarySuite(const Options& options);
void EagerSuite(const Options& options);
void StridedSuite(const Options& options);
void BinarySuite(const Options& options);
void CreateSuite(const Options& options);
void UnalignedSuite(const Options& options);
void MemorySuite(const Options& options);
void PeakSuite(const Options& options);
void ScalingSuite(const Options& options);
void FusedSuite(const Options& options);

}  // namespace lutra::bench

// Caps the peers at AVX2, as LUTRA_MAX_ISA does Lutra. Most have no such setting.
#pragma once

// While this is on, the CPUID instruction reports neither AVX-512 nor VNNI to this thread, or to
// those that it starts. Returns false if the CPU has either, and Linux cannot hide it.
extern "C" bool CapAtAvx2(bool is_on);

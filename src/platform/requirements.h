// Refuses a compiler or a target on which Lutra would not build, or would give other results.
#pragma once

#if !defined(__GNUC__) && !defined(__clang__)
#error "Lutra is written with the vector types of gcc and clang. With Visual Studio, use clang-cl."
#elif defined(__clang__) && __clang_major__ < 10
#error "Lutra needs clang 10 or later, for the options that its kernels are compiled with."
#elif defined(__clang__) && __clang_major__ < 14 && defined(__hexagon__)
#error "On Hexagon, Lutra needs clang 14 or later, for its vector built-ins."
#elif !defined(__clang__) && __GNUC__ < 12 && defined(__x86_64__)
#error "On x86-64, Lutra needs gcc 12 or later, for __builtin_shufflevector."
#elif !defined(__clang__) && __GNUC__ < 9
#error "Lutra needs gcc 9 or later, for __builtin_convertvector."

#elif __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Lutra needs a little-endian CPU: its kernels take narrow elements as parts of wider ones."
#elif __SIZEOF_INT__ != 4 || __SIZEOF_POINTER__ < 4 || __SIZEOF_DOUBLE__ != 8
#error "Lutra needs an int of 32 bits, a pointer of at least 32, and a double of 64."
#elif defined(__arm64ec__)
#error "Lutra has no kernels for Arm64EC, which passes for x86-64. Build for Arm64 or x64."
#elif defined(__hexagon__) && __HEXAGON_ARCH__ < 68
#error "Lutra needs Hexagon v68 or later, which is what its HVX kernels are written for."

#elif defined(__i386__) && !defined(__SSE2_MATH__)
#error "The x87's excess precision would change Lutra's results. Compile with -msse2 -mfpmath=sse."
#elif __FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0
#error "This target's excess precision would change Lutra's results. On x86, use -mfpmath=sse."
#elif defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "Fast math would change Lutra's results. Put -fno-fast-math last on the command line."
#endif

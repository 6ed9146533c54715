// Written by tools/fit_coefficients.py. Coefficients run from the constant term up.
#pragma once

#include "microkernels/math/polynomial.h"

// exp(r) = 1 + r P(r) on [-0.3466, 0.3466].
// Relative error of the fit: 9.2e-08 (full), 1.0e-04 (half).
static const struct polynomial exp_polynomial[] = {
    [precision_full] = {5,
                        {0x1.fffff6p-1f, 0x1.fffdc6p-2f, 0x1.555a7ap-3f, 0x1.573a24p-5f,
                         0x1.0fa332p-7f}},
    [precision_half] = {3, {0x1.000cd6p+0f, 0x1.021d7cp-1f, 0x1.5249e8p-3f}},
};

// 2^f = 1 + f P(f) on [-0.5, 0.5].
// Relative error of the fit: 9.3e-08 (full), 1.0e-04 (half).
static const struct polynomial exp2_polynomial[] = {
    [precision_full] = {5,
                        {0x1.62e42ap-1f, 0x1.ebf9c2p-3f, 0x1.c6b6dap-5f, 0x1.3ce8b2p-7f,
                         0x1.5bd97cp-10f}},
    [precision_half] = {3, {0x1.62f5fap-1f, 0x1.f00c4cp-3f, 0x1.c2a254p-5f}},
};

// exp(r) - 1 = r + r^2 P(r) on [-0.3466, 0.3466].
// Relative error of the fit: 1.4e-08 (full), 2.1e-05 (half).
static const struct polynomial expm1_polynomial[] = {
    [precision_full] = {5,
                        {0x1.fffffep-2f, 0x1.5554b4p-3f, 0x1.5556f4p-5f, 0x1.12253ap-7f,
                         0x1.6b99d6p-10f}},
    [precision_half] = {3, {0x1.00022ap-1f, 0x1.57086p-3f, 0x1.54defap-5f}},
};

// log(1 + r) = r + r^2 P(r) on [-0.3333, 0.3333].
// Relative error of the fit: 2.6e-08 (full), 5.1e-05 (half).
static const struct polynomial log_polynomial[] = {
    [precision_full] = {8,
                        {-0x1.ffffd6p-2f, 0x1.5554fcp-2f, -0x1.00145p-2f, 0x1.99d3a8p-3f,
                         -0x1.503884p-3f, 0x1.1ea94cp-3f, -0x1.3b0e5cp-3f, 0x1.1f243cp-3f}},
    [precision_half] = {4, {-0x1.ff48d4p-2f, 0x1.5468d6p-2f, -0x1.19ad96p-2f, 0x1.cc56fep-3f}},
};

// sin(r) = r + r^3 P(r^2) on [0, 2.487].
// Relative error of the fit: 6.5e-09 (full), 1.4e-04 (half).
static const struct polynomial sine_polynomial[] = {
    [precision_full] = {4, {-0x1.55554cp-3f, 0x1.110ed6p-7f, -0x1.9f6fbap-13f, 0x1.5db2dep-19f}},
    [precision_half] = {2, {-0x1.5436ecp-3f, 0x1.f56cfcp-8f}},
};

// (1 - e)^(-1/2) = 1 + e P(e) on [-0.0695, 0.0695].
// Relative error of the fit: 2.6e-08 (full), 2.7e-05 (half).
static const struct polynomial rsqrt_polynomial[] = {
    [precision_full] = {4, {0x1.ffff8ap-2f, 0x1.7fff18p-2f, 0x1.418438p-2f, 0x1.19da84p-2f}},
    [precision_half] = {2, {0x1.009362p-1f, 0x1.815b98p-2f}},
};

// (1 - e)^(-2/3) = 1 + e P(e) on [-0.105, 0.105].
// Relative error of the fit: 2.1e-08 (full), 9.6e-06 (half).
static const struct polynomial cbrt_polynomial[] = {
    [precision_full] = {5,
                        {0x1.555558p-1f, 0x1.1c6fp-1f, 0x1.f9a04cp-2f, 0x1.d5e178p-2f,
                         0x1.b918b4p-2f}},
    [precision_half] = {3, {0x1.55528p-1f, 0x1.1e9464p-1f, 0x1.00408cp-1f}},
};

// erfc(a) = exp(a P(a) - a) on [0, 4].
// Relative error of the fit: 4.3e-09 (full), 3.2e-05 (half).
static const struct polynomial erf_polynomial[] = {
    [precision_full] = {9,
                        {-0x1.06eba8p-3f, -0x1.45f3p-1f, -0x1.a4f8c4p-4f, 0x1.39b7cap-6f,
                         0x1.63795p-13f, -0x1.b74482p-10f, 0x1.4e28f6p-11f, -0x1.f2887ep-14f,
                         0x1.3aff7ep-17f}},
    [precision_half] = {4, {-0x1.06d8f4p-3f, -0x1.467e3ap-1f, -0x1.938d9p-4f, 0x1.e61de2p-7f}},
};

// atan(t) = t + t^3 P(t^2) on [0, 1].
// Relative error of the fit: 1.7e-08 (full), 3.5e-05 (half).
static const struct polynomial atan_polynomial[] = {
    [precision_full] = {8,
                        {-0x1.5554dcp-2f, 0x1.9978eep-3f, -0x1.230ab2p-3f, 0x1.b4dffep-4f,
                         -0x1.355464p-4f, 0x1.61f8bcp-5f, -0x1.0c262ap-6f, 0x1.7ec704p-9f}},
    [precision_half] = {4, {-0x1.541a14p-2f, 0x1.7e9876p-3f, -0x1.816cfp-4f, 0x1.96fbep-6f}},
};

// log2((1 + s) / (1 - s)) = s (2 / ln 2 + s^2 P(s^2)) on [0, 0.02944].
// Relative error of the fit: 1.1e-11 (full).
static const struct polynomial log2_polynomial[] = {
    [precision_full] = {4, {0x1.ec709ep-1f, 0x1.2776ep-1f, 0x1.a5d044p-2f, 0x1.5890b6p-2f}},
};

// the weight of -a is 2^(a P(a) - 1) on [0, 5.5].
// Relative error of the fit: 5.5e-08 (full), 4.2e-05 (half).
static const struct polynomial gelu_polynomial[] = {
    [precision_full] = {7,
                        {-0x1.26af02p+0f, -0x1.d63136p-2f, -0x1.af488ap-5f, 0x1.e12fc8p-8f,
                         -0x1.a06fbcp-12f, -0x1.f41634p-15f, 0x1.2c9ddap-17f}},
    [precision_half] = {5,
                        {-0x1.26821p+0f, -0x1.d89b8ep-2f, -0x1.9b0a0cp-5f, 0x1.a4caccp-8f,
                         -0x1.9282a6p-12f}},
};

// the weight of -a is 2^(a P(a) - 1) on [0, 5.25].
// Relative error of the fit: 4.5e-08 (full), 3.9e-05 (half).
static const struct polynomial approxgelu_polynomial[] = {
    [precision_full] = {9,
                        {-0x1.26ae86p+0f, -0x1.d64da4p-2f, -0x1.a35d0ep-5f, 0x1.ce83fap-8f,
                         0x1.2d3beep-11f, -0x1.419d7p-11f, -0x1.54961p-13f, 0x1.4f9746p-14f,
                         -0x1.045b5cp-17f}},
    [precision_half] = {6,
                        {-0x1.26f95cp+0f, -0x1.cee4bcp-2f, -0x1.0fe106p-4f, 0x1.5fa6dep-6f,
                         -0x1.85969ap-8f, 0x1.e29512p-12f}},
};

// The bits of 1 / pi, after 64 leading zeros.
static const uint32_t inverse_pi_bits[] = {0x00000000, 0x00000000, 0x517CC1B7,
                                           0x27220A94, 0xFE13ABE8, 0xFA9A6EE0,
                                           0x6DB14ACC, 0x9E21C820, 0xFF28B1D5};

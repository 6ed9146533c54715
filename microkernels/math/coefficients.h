// Written by tools/fit_coefficients.py. Coefficients run from the constant term up.
#pragma once

#include "microkernels/math/polynomial.h"

// exp(r) = 1 + r P(r) on [-0.3466, 0.3466]. Relative error of the fit: 9.2e-08.
static const struct polynomial exp_polynomial = {
    5, {0x1.fffff6p-1f, 0x1.fffdc6p-2f, 0x1.555a7ap-3f, 0x1.573a24p-5f, 0x1.0fa332p-7f}};

// 2^f = 1 + f P(f) on [-0.5, 0.5]. Relative error of the fit: 9.3e-08.
static const struct polynomial exp2_polynomial = {
    5, {0x1.62e42ap-1f, 0x1.ebf9c2p-3f, 0x1.c6b6dap-5f, 0x1.3ce8b2p-7f, 0x1.5bd97cp-10f}};

// exp(r) - 1 = r + r^2 P(r) on [-0.3466, 0.3466]. Relative error of the fit: 1.4e-08.
static const struct polynomial expm1_polynomial = {
    5, {0x1.fffffep-2f, 0x1.5554b4p-3f, 0x1.5556f4p-5f, 0x1.12253ap-7f, 0x1.6b99d6p-10f}};

// log(1 + r) = r + r^2 P(r) on [-0.3333, 0.3333]. Relative error of the fit: 2.6e-08.
static const struct polynomial log_polynomial = {
    8,
    {-0x1.ffffd6p-2f, 0x1.5554fcp-2f, -0x1.00145p-2f, 0x1.99d3a8p-3f, -0x1.503884p-3f,
     0x1.1ea94cp-3f, -0x1.3b0e5cp-3f, 0x1.1f243cp-3f}};

// sin(r) = r + r^3 P(r^2) on [0, 2.487]. Relative error of the fit: 6.5e-09.
static const struct polynomial sine_polynomial = {
    4, {-0x1.55554cp-3f, 0x1.110ed6p-7f, -0x1.9f6fbap-13f, 0x1.5db2dep-19f}};

// (1 - e)^(-1/2) = 1 + e P(e) on [-0.0695, 0.0695]. Relative error of the fit: 2.6e-08.
static const struct polynomial rsqrt_polynomial = {
    4, {0x1.ffff8ap-2f, 0x1.7fff18p-2f, 0x1.418438p-2f, 0x1.19da84p-2f}};

// (1 - e)^(-2/3) = 1 + e P(e) on [-0.105, 0.105]. Relative error of the fit: 2.1e-08.
static const struct polynomial cbrt_polynomial = {
    5, {0x1.555558p-1f, 0x1.1c6fp-1f, 0x1.f9a04cp-2f, 0x1.d5e178p-2f, 0x1.b918b4p-2f}};

// erfc(a) = exp(a P(a) - a) on [0, 4]. Relative error of the fit: 4.3e-09.
static const struct polynomial erf_polynomial = {
    9,
    {-0x1.06eba8p-3f, -0x1.45f3p-1f, -0x1.a4f8c4p-4f, 0x1.39b7cap-6f, 0x1.63795p-13f,
     -0x1.b74482p-10f, 0x1.4e28f6p-11f, -0x1.f2887ep-14f, 0x1.3aff7ep-17f}};

// atan(t) = t + t^3 P(t^2) on [0, 1]. Relative error of the fit: 1.7e-08.
static const struct polynomial atan_polynomial = {
    8,
    {-0x1.5554dcp-2f, 0x1.9978eep-3f, -0x1.230ab2p-3f, 0x1.b4dffep-4f, -0x1.355464p-4f,
     0x1.61f8bcp-5f, -0x1.0c262ap-6f, 0x1.7ec704p-9f}};

// log2((1 + s) / (1 - s)) = s (2 / ln 2 + s^2 P(s^2)) on [0, 0.02944]. Relative error of the
// fit: 1.1e-11.
static const struct polynomial log2_polynomial = {
    4, {0x1.ec709ep-1f, 0x1.2776ep-1f, 0x1.a5d044p-2f, 0x1.5890b6p-2f}};

// r coth(r) = 1 + r^2 P(r^2) on [0, 0.03003]. Relative error of the fit: 2.2e-09.
static const struct polynomial coth_polynomial = {2, {0x1.55551ep-2f, -0x1.6aa37ap-6f}};

// These and the offsets are math_gelu's. Relative error of the fit: 3.5e-08.
static const struct polynomial gelu_polynomial = {
    7,
    {-0x1.784116p-4f, -0x1.06f612p-5f, -0x1.76a7a2p-11f, 0x1.8f6b08p-10f, 0x1.ea7b94p-17f,
     -0x1.a6a864p-15f, 0x1.4896c4p-18f}};
static const float gelu_offsets[] = {0x1.d349f8p+0f, 0x1.aeb17ep+0f};

// The bits of 1 / pi, after 64 leading zeros.
static const uint32_t inverse_pi_bits[] = {0x00000000, 0x00000000, 0x517CC1B7,
                                           0x27220A94, 0xFE13ABE8, 0xFA9A6EE0,
                                           0x6DB14ACC, 0x9E21C820, 0xFF28B1D5};

"""The kernels of softmax."""

load("//microkernels:rows.bzl", "family")

SOFTMAX = family("softmax")

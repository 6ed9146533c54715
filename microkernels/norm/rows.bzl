"""The kernels of norm."""

load("//microkernels:rows.bzl", "family")

NORM = family("norm")

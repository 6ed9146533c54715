"""Every family of kernels, for the tests and the docs. The library takes only those that it calls."""

load("//microkernels/argmax:rows.bzl", "ARGMAX")
load("//microkernels/attention:rows.bzl", "ATTENTION")
load("//microkernels/binary:rows.bzl", "BINARY")
load("//microkernels/blocks:rows.bzl", "BLOCKS")
load("//microkernels/convert:rows.bzl", "CONVERT")
load("//microkernels/convolution:rows.bzl", "CONVOLUTION")
load("//microkernels/joined:rows.bzl", "JOINED")
load("//microkernels/matmul:rows.bzl", "MATMUL")
load("//microkernels/movement:rows.bzl", "MOVEMENT")
load("//microkernels/norm:rows.bzl", "NORM")
load("//microkernels/ordering:rows.bzl", "ORDERING")
load("//microkernels/pooling:rows.bzl", "POOLING")
load("//microkernels/range:rows.bzl", "RANGE")
load("//microkernels/reduce:rows.bzl", "REDUCE")
load("//microkernels/resize:rows.bzl", "RESIZE")
load("//microkernels/rope:rows.bzl", "ROPE")
load("//microkernels/select:rows.bzl", "SELECT")
load("//microkernels/softmax:rows.bzl", "SOFTMAX")
load("//microkernels/table:rows.bzl", "TABLE")
load("//microkernels/take:rows.bzl", "TAKE")
load("//microkernels/tile:rows.bzl", "TILE")
load("//microkernels/unary:rows.bzl", "UNARY")

FAMILIES = [
    UNARY,
    BINARY,
    JOINED,
    CONVERT,
    TABLE,
    RANGE,
    BLOCKS,
    ORDERING,
    TAKE,
    SELECT,
    MOVEMENT,
    REDUCE,
    ARGMAX,
    POOLING,
    RESIZE,
    SOFTMAX,
    NORM,
    ROPE,
    MATMUL,
    ATTENTION,
    CONVOLUTION,
    TILE,
]

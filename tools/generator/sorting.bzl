"""Writes the data of the sorting kernels as C: the networks, and the tables for compress.

A network sorts 2^v vectors of 2^l lanes. Each bit of a key's place in the result selects either
among the vectors or among the lanes. Ordering the pairs of keys that differ in a vector bit takes
one min and max for each pair of vectors, so a lane bit is first swapped for a vector bit.

The low bits start as the vector bits, and Batcher's odd-even merge sorts those columns. Bitonic
merges then take in one more bit each. The runs that a merge needs descending are complemented.
"""

def _odd_even_merge_pairs(log_count):
    count = 1 << log_count
    return [
        (first, first + (1 << log_gap))
        for log_run in range(log_count)
        for log_gap in range(log_run, -1, -1)
        for first in range(count - (1 << log_gap))
        if (first >> log_gap & 1) == int(log_gap != log_run) and
           first >> (log_run + 1) == (first + (1 << log_gap)) >> (log_run + 1)
    ]

def _swap(steps, in_vectors, in_lanes, leaving, coming):
    slot, position = in_vectors.index(leaving), in_lanes.index(coming)
    in_vectors[slot], in_lanes[position] = coming, leaving
    steps.append(("swap_lanes_of_all", [1 << slot], [position]))

def _merge_steps(in_vectors, in_lanes):
    """The merges as (function, numbers, lane positions). Updates where each bit is."""
    v, bits = len(in_vectors), len(in_vectors) + len(in_lanes)
    kept = list(range(len(in_lanes), bits))
    needs = [bit for top in range(v, bits) for bit in range(top, -1, -1)] + kept + list(range(bits))
    steps, done = [], 0
    for top in range(v, bits):
        steps += [("flip_all", [], [in_lanes.index(bit)]) for bit in (top, top + 1) if bit < bits]
        for bit in range(top, -1, -1):
            if bit in in_lanes:
                # The bit that is needed last gives way.
                leaving = max([(needs.index(each, done), each) for each in in_vectors])[1]
                _swap(steps, in_vectors, in_lanes, leaving, bit)
            steps.append(("order_all", [1 << in_vectors.index(bit)], []))
            done += 1
    for bit in [bit for bit in kept if bit in in_lanes]:
        _swap(steps, in_vectors, in_lanes, min(in_vectors), bit)
    return steps

def _network(log_vectors, log_lanes):
    count = 1 << log_vectors
    in_vectors, in_lanes = list(range(log_vectors)), list(range(log_vectors, log_vectors + log_lanes))
    merges = _merge_steps(in_vectors, in_lanes)

    # The keys start in no order, so a lane position may be whichever bit it ends up holding.
    calls = [
        "%s(x, %s);" % (function, ", ".join([str(n) for n in [count] + numbers + [in_lanes[p] for p in positions]]))
        for function, numbers, positions in merges
    ]
    lines = calls[:1] + ["i32_order(&x[%d], &x[%d]);" % pair for pair in _odd_even_merge_pairs(log_vectors)] + calls
    for vector in range(count):
        place = 0
        for slot, bit in enumerate(in_vectors):
            place += (vector >> slot & 1) << bit
        lines.append("sorted[%d] = x[%d];" % (place >> log_lanes, vector))
    return "SIMD_INLINE void network%d(vi32 x[], vi32 sorted[]) {\n  %s\n}\n" % (count, "\n  ".join(lines))

def networks_header(lane_counts):
    """network2 to network16, for each count of lanes."""
    return "#pragma once\n" + "".join([
        "\n#if SIMD_LANES == %d\n%s#endif\n" % (1 << log_lanes, "".join([_network(v, log_lanes) for v in range(1, 5)]))
        for log_lanes in range(8)
        if 1 << log_lanes in lane_counts
    ])

def _chosen_first(lanes, mask):
    return [lane for is_set in (1, 0) for lane in range(lanes) if mask >> lane & 1 == is_set]

def compress_header():
    """For each mask, the lanes that it sets and then the others: 4 lanes as bytes, and 8 as nibbles."""
    bytes = [[4 * lane + byte for lane in _chosen_first(4, mask) for byte in range(4)] for mask in range(16)]
    nibbles = ["0x" + "".join([str(lane) for lane in reversed(_chosen_first(8, mask))]) for mask in range(256)]
    return "\n".join([
        "#pragma once",
        "static const uint8_t compress_bytes[16][16] = %s;" % str(bytes).replace("[", "{").replace("]", "}"),
        "static const uint32_t compress_nibbles[256] = {%s};" % ", ".join(nibbles),
        "",
    ])

"""What the families' rows share."""

HALVES = ["fp16", "bf16"]
FLOATS = ["fp32"] + HALVES
CODES = ["qint8", "quint8"]

# Where only the size matters: a datatype for each, at index size / 2.
SIZED = ["quint8", "bf16", "int32"]

def rare_beyond(limit, x = "a"):
    """Rare where |x| is above the limit, or NaN."""
    return ("~f32_bits(%s) & ~F32_SIGN" % x, "(int32_t)(~float_bits(%s) & ~F32_SIGN)" % limit)

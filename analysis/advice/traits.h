/* What a kernel does, as far as its symbol tells. */
#ifndef ANALYSIS_ADVICE_TRAITS_H
#define ANALYSIS_ADVICE_TRAITS_H

enum {
    TRAIT_PRODUCT = 1 << 0,   /* of matrices, or a convolution */
    TRAIT_PLAIN = 1 << 1,     /* in fp32, without tensor cores */
    TRAIT_UNALIGNED = 1 << 2, /* on tensor cores, but fed an element or two at a time */
    TRAIT_POINTWISE = 1 << 3,
    TRAIT_CAST = 1 << 4, /* or a strided copy */
    TRAIT_FILL = 1 << 5,
    TRAIT_REDUCTION = 1 << 6,
    TRAIT_SOFTMAX = 1 << 7,
    TRAIT_UPDATE = 1 << 8, /* one of the many passes of an optimizer that is not fused */
    TRAIT_LAYOUT = 1 << 9,
    TRAIT_TO_DEVICE = 1 << 10,
    TRAIT_TO_HOST = 1 << 11,
    TRAIT_PYTORCH = 1 << 12,
    TRAIT_XLA = 1 << 13,
    TRAIT_NORM = 1 << 14,           /* one of the framework's own kernels for a normalisation */
    TRAIT_CONTIGUOUS = 1 << 15,     /* pointwise, with next to no arithmetic on addresses */
    TRAIT_NO_TENSOR_FORM = 1 << 16, /* a product with a vector, or in fp64 or complex numbers */
    TRAIT_LOSS = 1 << 17,           /* a part of a cross-entropy */
    TRAIT_TRAINING = 1 << 18,       /* of a backward pass or an optimizer */
    TRAIT_CONVOLUTION = 1 << 19,    /* by its operator, as it may run a plain product */
    TRAIT_ROWWISE = 1 << 20,        /* XLA's softmax, or a normalisation: it names them alike */
    TRAIT_JAX_ATTENTION = 1 << 21,  /* by its operator, a product of attention that is not fused */
    TRAIT_LINEAR = 1 << 22,         /* by its operator, a layer's product that adds its bias */
};

unsigned traits_of(const char *symbol);
unsigned traits_of_operator(const char *name);

/* The shorter side of the tile that a product computes on well-fed tensor cores; else 0. */
unsigned tile_side_of(const char *symbol);

#endif

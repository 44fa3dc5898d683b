#include "analysis/advice/traits.h"

#include "common/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Each part holds whether or not the symbol is mangled. Later entries overrule earlier ones. */
static const struct {
    const char *part;
    unsigned sets, clears;
} signs[] = {
    {"gemm", .sets = TRAIT_PRODUCT},
    {"gemv", .sets = TRAIT_PRODUCT},
    {"nvjet", .sets = TRAIT_PRODUCT},
    {"sgemm", .sets = TRAIT_PLAIN},
    {"f32f32_f32f32_f32", .sets = TRAIT_PLAIN},
    {"scudnn", .sets = TRAIT_PRODUCT | TRAIT_PLAIN},
    {"dgrad_engine", .sets = TRAIT_PRODUCT | TRAIT_PLAIN},
    {"wgrad_alg0_engine", .sets = TRAIT_PRODUCT | TRAIT_PLAIN},
    {"__half", .clears = TRAIT_PLAIN},
    {"bfloat16", .clears = TRAIT_PLAIN},
    {"<double", .clears = TRAIT_PLAIN},
    {"engineId", .clears = TRAIT_PLAIN},
    {"sgemmId", .clears = TRAIT_PLAIN},
    {"tf32", .clears = TRAIT_PLAIN},
    {"elementwise_kernel", .sets = TRAIT_POINTWISE},
    {"fused_dropout_kernel", .sets = TRAIT_POINTWISE},
    {"multi_tensor_apply_kernel", .sets = TRAIT_POINTWISE},
    {"copy_kernel_cuda", .sets = TRAIT_CAST},
    {"FillFunctor", .sets = TRAIT_FILL},
    {"[memset]", .sets = TRAIT_FILL},
    {"reduce_kernel", .sets = TRAIT_REDUCTION},
    {"softmax_warp_", .sets = TRAIT_SOFTMAX},
    {"cunn_SoftMax", .sets = TRAIT_SOFTMAX},
    {"LogSoftMax", .clears = TRAIT_SOFTMAX},
    {"addcdiv", .sets = TRAIT_UPDATE},
    {"PointwiseOpScalar", .sets = TRAIT_UPDATE},
    {"FusedAda", .clears = TRAIT_POINTWISE},
    {"FusedSgd", .clears = TRAIT_POINTWISE},
    {"nchwToNhwc", .sets = TRAIT_LAYOUT},
    {"nhwcToNchw", .sets = TRAIT_LAYOUT},
    {"[copy to device]", .sets = TRAIT_TO_DEVICE},
    {"[copy to host]", .sets = TRAIT_TO_HOST},
    {"2at6native", .sets = TRAIT_PYTORCH},
    {"at::native", .sets = TRAIT_PYTORCH},
    {"_fusion", .sets = TRAIT_XLA},
};

/* How the names of products in fp64 and complex numbers start, which always load few elements. */
#define WIDE_TYPES "dczg"

/* CUTLASS ends a kernel's name with the elements that it loads at once. */
static bool is_unaligned(const char *symbol) {
    const char *type = strstr(symbol, "tensorop_");
    type = type ? type + strlen("tensorop_") : "";
    const char *align = strchr(WIDE_TYPES, *type) ? NULL : strstr(type, "_align");
    long elements = align ? strtol(align + strlen("_align"), NULL, 10) : 0;
    return elements == 1 || elements == 2;
}

unsigned traits_of(const char *symbol) {
    unsigned traits = is_unaligned(symbol) ? TRAIT_PRODUCT | TRAIT_UNALIGNED : 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(symbol, signs[i].part))
            traits = (traits | signs[i].sets) & ~signs[i].clears;
    return traits;
}
